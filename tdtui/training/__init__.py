"""The loop that drives every rule, and a run of it."""
