"""Limits on the size of a study. Each is far above what a real study needs."""

FILE_BYTES = 1_000_000
FILES = 500
IMPORT_DEPTH = 50
NAMES = 20_000
NESTING = 100  # brackets and operators, counted through the names that an expression uses
EXPRESSION_PARTS = 10_000  # counted after every name is replaced by its definition
TEXT_LENGTH = 10_000
NAME_LENGTH = 60  # short enough for a file name, even at four bytes for each letter
ANCESTORS = 50
BLOCKS = 500  # of each kind: scenarios, validations, policies and models
RULES = 2000  # in one scenario, inherited ones included
LEARNERS = 50  # in one model
CLASSES = 250
LAST_YEAR = 9999
SIMULATED_YEARS = 1000
RUNS = 10_000
SWEEP_POINTS = 100
DIAGNOSTICS = 200
