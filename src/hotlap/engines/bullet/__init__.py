"""A full 3D car on Bullet, from VDrift's files. It shares no physics with `sim`."""
