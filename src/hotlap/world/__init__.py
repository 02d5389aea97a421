"""Tracks and cars, their file formats, and the breeding of tracks."""
