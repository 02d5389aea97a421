"""One `Track`, its geometry, its readers and the built-in circuits."""
