"""The screen. It draws frozen frames and never learns."""
