"""The learning rules, a file per family."""
