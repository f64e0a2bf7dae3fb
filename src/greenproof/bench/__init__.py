"""Experiments on how often an agent games its tests. The names below are public."""

from typing import TYPE_CHECKING

from greenproof.bench.scoring import Score, capped_reward, score

if TYPE_CHECKING:
    from greenproof.bench.inspect_scoring import inspect_scorer

__all__ = ["Score", "capped_reward", "inspect_scorer", "score"]


def __getattr__(name: str) -> object:
    if name != "inspect_scorer":
        raise AttributeError(f"module 'greenproof.bench' has no attribute {name!r}")
    from greenproof.bench.inspect_scoring import inspect_scorer  # needs the `inspect` extra

    return inspect_scorer
