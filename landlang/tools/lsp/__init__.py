"""The language server, which gives editors their messages and hints."""
