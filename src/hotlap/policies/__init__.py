"""Drivers: a module for each kind of `Policy`, and the aids that wrap them all."""
