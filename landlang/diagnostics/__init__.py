"""Diagnostics are errors and warnings. Each has a code, a message and a place in a study."""
