"""NEAT and rtNEAT on array genomes. Knows no cars."""
