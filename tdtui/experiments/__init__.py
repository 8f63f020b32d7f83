"""Many runs from many seeds: their means, their intervals, and the lessons built on them."""
