"""Drivers, and the stints in which they drive."""
