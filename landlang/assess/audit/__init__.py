"""The audit, which checks every rule against the finished maps."""
