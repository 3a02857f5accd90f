"""Faults that show when a model is fitted."""

from landlang.diagnostics.diagnostic import Code


class Models(Code):
    NOTHING_TO_LEARN = ("M001", "No cell changes in the zone that a model is fitted in.")
    NOT_TRAINABLE = ("M002", "Learners that cannot be trained together are asked to be.")
    BLOCKS_TOO_LARGE = ("M003", "Spatial blocks leave a fit no change to learn from.")
