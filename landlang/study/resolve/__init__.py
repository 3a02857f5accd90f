"""Turns syntax trees into a Study. This work is called resolving.

`program` loads the files and lists their names, and `scope` looks those names up. `evaluator`,
`terms`, `functions` and `arithmetic` compute the values of expressions. `read` and `settings` check
a value against what its place needs. `resolver` builds the Study, with the help of one module for
each part, such as `classes`, `models`, `rules` and `specs`.
"""
