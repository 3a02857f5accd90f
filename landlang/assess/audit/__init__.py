"""Checking every rule against the finished maps."""
