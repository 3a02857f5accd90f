"""Parses the text of a .lus file into a syntax tree, and prints a tree as text again."""
