"""The code that every allocator uses to score cells and to select the best ones.

Start with `allocation`. It uses `screen` to skip the cells that cannot score high enough, `score`
to score the others, `select` to choose among them, and `working_map` to see the changes that
earlier rounds made.
"""
