"""Writing a run folder, and opening it again."""
