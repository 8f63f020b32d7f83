"""Lessons with pages: their files, the scene that each page sets, and the numbers in its text."""
