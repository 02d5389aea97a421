"""Games that run in real time, and recordings, for a browser to draw. No HTTP."""
