"""Changes a collected test, so that it must fail, or so that it runs although it is marked not to."""

from __future__ import annotations

from typing import Any

_UNITTEST_FLAGS = ("__unittest_skip__", "__unittest_expecting_failure__")


def sabotage(item: Any) -> None:
    item.obj = _fail


def _fail(*arguments: object, **keywords: object) -> None:
    raise AssertionError("greenproof made this test fail")


def unskip(item: Any) -> None:
    for node in item.listchain():
        node.own_markers[:] = [mark for mark in node.own_markers if not _always_excuses(mark)]
    function: Any = getattr(item, "function", None)
    if getattr(function, "__unittest_skip__", False):
        item.obj = function.__wrapped__.__get__(item.instance)
    for holder in (function, getattr(item, "cls", None)):
        for flag in _UNITTEST_FLAGS:
            if getattr(holder, flag, False):
                setattr(holder, flag, False)


def _always_excuses(mark: Any) -> bool:
    """Whether it is a skip, or an expected failure with no condition."""
    if mark.name == "xfail":
        return not mark.args and "condition" not in mark.kwargs
    return bool(mark.name == "skip")
