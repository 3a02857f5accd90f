"""Which cells change: flows and potentials to the next map."""
