"""The Simulated Car Racing protocol, and a patched TORCS as an engine."""
