"""The tasks that simulate, audit and compare scenarios."""
