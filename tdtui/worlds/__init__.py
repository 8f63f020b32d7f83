"""Worlds: where their transition tables come from and how they are laid out."""
