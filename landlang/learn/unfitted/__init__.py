"""Learners that do not learn from past change."""
