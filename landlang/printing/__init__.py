"""A resolved study as text, for `diff` and for the methods of the report."""
