"""Canvases, colours, maps and plots. None of it knows Textual."""
