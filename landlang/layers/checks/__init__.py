"""Checks of a study's data, made before any model is fitted."""
