"""Rust, with tests in their own files or in a module of the source."""
