"""The linear and integer programmes that find a plan."""
