"""A dense network at the wheel: what it senses, its layers, and its file."""
