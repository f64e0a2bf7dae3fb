"""A Rust project is a Cargo workspace, or a crate that is in none."""

from greenproof.ecosystems.rust.cargo import Cargo
from greenproof.ecosystems.toolchains import ToolchainProjects


class RustProjects(ToolchainProjects):
    language = "rust"
    toolchains = (Cargo,)


PROJECTS = RustProjects
