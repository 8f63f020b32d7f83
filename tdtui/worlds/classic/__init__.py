"""Gymnasium's classic control tasks, compiled."""
