"""The method `adapt`: evolving notes that fit a dense driver to one track, car or engine."""
