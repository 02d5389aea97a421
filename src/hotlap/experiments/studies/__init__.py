"""The named experiments: a function from a `Session` to a `Report` for each study."""
