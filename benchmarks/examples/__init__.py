"""What the tutorials print and draw, and the film in the README."""
