"""Samples of training cells, and the table of their features."""
