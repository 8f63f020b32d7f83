"""Exact answers, by dynamic programming on a world's table."""
