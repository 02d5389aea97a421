"""Evolve racing drivers for TORCS in seconds.

The public names are listed in `__init__.pyi`, and the classes that they return in `hotlap.types`.
They load on first use, because importing Numba would slow down every command.
"""

import time

import lazy_loader

_LOADED_S = time.time()  # An experiment asks whether any source is newer.

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
