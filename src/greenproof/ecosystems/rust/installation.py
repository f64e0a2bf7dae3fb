"""Where Rust's tools are installed."""

from greenproof.ecosystems.installation import Installation

INSTALLATION = Installation(programs=("cargo", "rustc"))
