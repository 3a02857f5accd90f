"""The predictors of a cell, computed from the maps and the drivers around it."""
