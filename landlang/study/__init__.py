"""Defines the frozen Study, and builds it by resolving names, units and inheritance."""
