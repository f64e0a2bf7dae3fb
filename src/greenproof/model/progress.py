"""The callback through which a long task reports how far it has come."""

from collections.abc import Callable

Progress = Callable[[str, int, int | None], None]  # the step, how much is done, and out of how much


def silent(step: str, done: int, total: int | None) -> None:
    """Progress that nobody is shown."""
