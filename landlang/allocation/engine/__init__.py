"""Scoring cells and picking the best ones. Every allocator is built on this."""
