"""Scores that compare a simulated map with the mapped one."""
