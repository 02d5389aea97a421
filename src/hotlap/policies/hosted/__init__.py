"""Drivers that users write: Python functions and SCR programs, which Python asks at each tick."""
