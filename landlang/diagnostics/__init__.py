"""Errors and warnings: their codes, their messages and their places in a study."""
