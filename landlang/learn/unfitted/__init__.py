"""Learners that need no fit."""
