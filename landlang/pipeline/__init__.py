"""A Study as a graph of cached steps, and its execution."""
