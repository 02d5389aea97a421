"""The peon game of Agogino, Stanley and Miikkulainen (1999)."""
