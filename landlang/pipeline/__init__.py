"""The whole job: it builds the tasks of a study, runs them, and writes the run folder."""
