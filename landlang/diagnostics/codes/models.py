"""Codes for problems that appear when a model is fitted."""

from landlang.diagnostics.diagnostic import Code


class ModelCode(Code):
    NOTHING_TO_LEARN = ("M001", "No cell changes in the zone that a model is fitted in.")
    NOT_TRAINABLE = ("M002", "A model needs learners to be trained together, and they cannot be.")
    BLOCKS_TOO_LARGE = ("M003", "With spatial blocks held out, no change is left to learn from.")
    NO_LIBRARY = ("M004", "A neural network needs a library of the `deep` extra.")
