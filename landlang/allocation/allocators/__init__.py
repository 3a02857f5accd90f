"""The allocators, one module for each."""
