"""A file for each panel. Each paints a frame on a canvas, and knows nothing of Textual."""
