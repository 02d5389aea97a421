"""How well drivers do, judged in real TORCS."""
