"""Programmed drivers, as compiled code. `driving/field.py` names them."""
