"""The main screen, a file for each group of keys, and the dialogs above it."""
