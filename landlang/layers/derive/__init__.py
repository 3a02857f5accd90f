"""Layers that are computed from other layers: distances, slopes, shares and zones."""
