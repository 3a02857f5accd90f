"""Tiled arrays, cached steps and the workers that compute them."""
