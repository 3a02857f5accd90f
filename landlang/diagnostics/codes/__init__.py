"""The closed catalogue of diagnostics, one module for each stage."""
