"""One `Car`, its reader and the built-in car."""
