"""Learners that are fitted on a table of sampled cells."""
