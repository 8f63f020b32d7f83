"""The commands. Heavy imports happen inside them, so that each starts quickly."""
