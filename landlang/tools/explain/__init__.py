"""`landlang explain`: where a value comes from, and what happened to one cell."""
