"""Allocation chooses which cells change, from the planned flows and the potentials."""
