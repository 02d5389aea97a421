"""Real TORCS, unpatched and headless."""
