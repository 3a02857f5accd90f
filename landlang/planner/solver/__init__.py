"""The solver finds a plan: how many cells of each group take each path of classes.

Read the modules in this order:

- `path_plan` defines paths and plans.
- `path_graph` holds the paths that the cell rules allow, and finds the cheapest.
- `programme` finds a plan by linear programming, and rounds it to whole cells.
- `revision` plans a single step for very many groups, from the moves of the last trial.
- `stepwise` and `exhaustive` are two other ways to find a plan that keeps the rules. The first is
  fast but may fail, and the second is exact but slow.
"""
