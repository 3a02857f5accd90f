"""Estimators of the log odds of a yes-or-no outcome. Each is a module with two functions:

    fit(options, dataset, key) -> arrays
    log_odds(arrays, x, columns, levels) -> float32 [cell]

`key` seeds the random numbers. `x` holds the features as uint8 [column, cell], and `levels`
[column, byte] gives the number that each byte stands for. `columns` lists the columns of `x` that
the dataset had.

An estimator whose arrays are packed trees also has `from_sums(sums)`, which turns the sums of the
trees into log odds. Several of its fits can then be applied together.
"""
