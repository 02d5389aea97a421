"""What a driver senses, from a pose and a `Track`: written once for every engine."""
