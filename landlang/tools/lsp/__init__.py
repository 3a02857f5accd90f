"""The language server, which gives editors their diagnostics and hints."""
