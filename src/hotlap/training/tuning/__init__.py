"""`tune`: a search over the constants of a driver that a user wrote."""
