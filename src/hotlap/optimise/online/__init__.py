"""Online evolution: who drives the next slot, and when to breed. Knows no cars."""
