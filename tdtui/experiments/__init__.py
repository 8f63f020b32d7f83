"""Many runs from many seeds: their means and their intervals."""
