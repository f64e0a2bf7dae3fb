"""Comparing two sides of a Cargo workspace."""

from greenproof.ecosystems.comparing import Comparing


class _Rust(Comparing):
    inline_test_marker = "#[test]"
    project_files = ("Cargo.toml",)


COMPARING = _Rust()
