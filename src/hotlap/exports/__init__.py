"""Drivers that travel: out to other programs, and in from the original NEAT."""
