"""An SCR server on Hotlap's engines, for clients that were written for the patched TORCS."""
