"""Learners, which estimate where change is likely. They read rasters and return arrays."""
