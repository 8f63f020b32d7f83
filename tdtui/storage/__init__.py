"""Runs on disk: saved by name, kept against a cut-off, and exported."""
