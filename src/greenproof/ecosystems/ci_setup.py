"""What `greenproof init` needs to know of an ecosystem. Each has a `ci_setup` module that says it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

# Gives the text of a file in the repository, or None if there is no such file.
ReadText = Callable[[str], str | None]


def _no_steps(root: Path, read: ReadText) -> list[str]:
    return []


@dataclass(frozen=True)
class CiSetup:
    # Guesses the shell commands that install what the tests of the repository at `root` need.
    install_steps: Callable[[Path, ReadText], list[str]] = _no_steps
    # Test files that stand beside the source: a regex for the name, and the CODEOWNERS pattern for all such.
    owner_patterns: Mapping[str, str] = field(default_factory=dict)
