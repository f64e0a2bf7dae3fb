"""A limit on the work of reading one change. Steps are counted, so a slow machine gives the same verdict."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from msgspec import Struct

from greenproof.model.errors import CannotCheck

MOST_STEPS = 50_000_000


class _Allowance(Struct):
    steps: int


_allowance: ContextVar[_Allowance | None] = ContextVar("allowance", default=None)


def spend(steps: int = 1) -> None:
    """Raises `CannotCheck` once the enclosing `limited` block has used up its steps."""
    allowance = _allowance.get()
    if allowance is not None:
        allowance.steps -= steps
        if allowance.steps < 0:
            raise CannotCheck(
                f"reading this change takes more than {MOST_STEPS:,} steps",
                hint="Check it in smaller parts.",
            )


@contextmanager
def limited() -> Iterator[None]:
    """A block within another shares its steps."""
    token = _allowance.set(_allowance.get() or _Allowance(MOST_STEPS))
    try:
        yield
        spend(0)  # in case something within caught the error, and went on
    finally:
        _allowance.reset(token)
