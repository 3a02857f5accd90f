"""Writing and moving files, in ways that also work on Windows and on a full disk."""
