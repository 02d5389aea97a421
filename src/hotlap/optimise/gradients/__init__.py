"""Learning by gradients: a dense network, an optimiser, and PPO."""
