"""The tasks that fit models and predict potentials."""
