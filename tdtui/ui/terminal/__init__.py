"""From a canvas to the terminal: its colours and characters, the bytes, and their pace."""
