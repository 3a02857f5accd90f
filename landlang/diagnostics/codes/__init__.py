"""Every diagnostic code is listed here, in one module for each stage of the work.

The meanings of the codes are the source of docs/errors.md.
"""
