"""Measuring Hotlap, and the machine that it is on."""
