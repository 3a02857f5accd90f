"""Tiled rasters, compiled loops and random numbers. Every numerical package builds on these."""
