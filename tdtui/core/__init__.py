"""What every other package shares: types, settings, random numbers, policies, compiling."""
