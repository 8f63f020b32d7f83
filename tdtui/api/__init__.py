"""What Python programs call, and the command line with them."""
