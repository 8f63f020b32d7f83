"""Canvases, colours, maps, plots, and where the panels go. None of it knows Textual."""
