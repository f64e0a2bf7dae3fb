"""Counts the tokens that calls to models use, and holds them to a cap."""

import math
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from greenproof.model.record import ModelUse
from greenproof.system.llm.failures import OverCap

BYTES_PER_TOKEN = 3  # code takes three to four


def estimate(text: str) -> int:
    """Tokens, on the high side."""
    return math.ceil(len(text.encode(errors="replace")) / BYTES_PER_TOKEN)


class Meter:
    """Counts the tokens of any number of clients, and holds them to one cap. Cached replies are free."""

    def __init__(self, cap: int | None = None) -> None:
        self.cap = cap
        self._uses: dict[str, ModelUse] = {}
        self._reserved_tokens = 0
        self._changed = threading.Condition()

    @property
    def uses(self) -> list[ModelUse]:
        return list(self._uses.values())

    @property
    def spent(self) -> int:
        return sum(use.input_tokens + use.output_tokens for use in self.uses)

    @contextmanager
    def holding(self, tokens: int) -> Iterator[None]:
        """Set aside what a call could cost. One that would fit but for calls under way waits for them."""
        with self._changed:
            while self.cap is not None and self.spent + self._reserved_tokens + tokens > self.cap:
                if not self._reserved_tokens:
                    raise OverCap(
                        f"the cap of {self.cap:,} tokens leaves too few for the next call",
                        hint="Raise it with --token-cap.",
                    )
                self._changed.wait()
            self._reserved_tokens += tokens
        try:
            yield
        finally:
            with self._changed:
                self._reserved_tokens -= tokens
                self._changed.notify_all()

    def add(self, use: ModelUse) -> None:
        with self._changed:
            old = self._uses.get(use.model) or ModelUse(model=use.model)
            self._uses[use.model] = ModelUse(
                model=use.model,
                calls=old.calls + use.calls,
                cached=old.cached + use.cached,
                input_tokens=old.input_tokens + use.input_tokens,
                output_tokens=old.output_tokens + use.output_tokens,
            )
