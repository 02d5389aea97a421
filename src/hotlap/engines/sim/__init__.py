"""Hotlap's own simulator, which steps cars in blocks with vector instructions."""
