"""Several cars at once: races, their standings and replays, and overtaking trials."""
