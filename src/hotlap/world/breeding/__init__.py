"""Track genotypes and their genetic algorithm."""
