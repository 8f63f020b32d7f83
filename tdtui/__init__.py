"""A live trainer for temporal-difference reinforcement learning in the terminal."""
