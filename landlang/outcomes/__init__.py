"""Measures of a map, or of the change between maps."""
