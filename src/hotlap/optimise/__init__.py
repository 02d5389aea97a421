"""NEAT, rtNEAT, the ask/tell learner with its strategies, and CMA-ES. Knows no cars."""
