"""The test tools outside Python. A new ecosystem is one module here, and one line in the table."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from greenproof.runners.ecosystems.toolchain import Toolchain

# Each language, and the module here whose `TOOLCHAIN` runs its tests.
MODULES = {"go": "go", "java": "maven", "javascript": "node", "rust": "cargo"}


def toolchain_of(language: str) -> "type[Toolchain]":
    found: type[Toolchain] = import_module(f"{__name__}.{MODULES[language]}").TOOLCHAIN
    return found
