"""The methods that evolve a driver, and the run folder that they keep."""
