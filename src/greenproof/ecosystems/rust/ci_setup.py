"""Rust needs no install step in CI, since Cargo fetches crates. Its test files have a folder."""

from greenproof.ecosystems.ci_setup import CiSetup

CI_SETUP = CiSetup()
