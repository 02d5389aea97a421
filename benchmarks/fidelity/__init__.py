"""How near the engines and the tracks are to the things that they stand for."""
