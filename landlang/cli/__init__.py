"""The command line. Each command has a module, and `main` puts them together.

A command imports the rest of landlang only when it runs, so that the program starts quickly. The
docstring of a command's function is its help text.
"""
