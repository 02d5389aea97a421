"""The studio in a browser: a thin adapter over `studio`."""
