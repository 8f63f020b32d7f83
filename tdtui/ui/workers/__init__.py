"""The async tasks behind the screen: training, judging, many seeds, and keeping the run."""
