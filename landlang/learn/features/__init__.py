"""Features: the values that describe a cell, computed from the maps and drivers around it."""
