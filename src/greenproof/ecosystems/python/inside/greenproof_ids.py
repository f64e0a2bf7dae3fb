"""Names the tests that pytest collects, in the form that greenproof uses."""

from __future__ import annotations

import inspect
import sys
from typing import Any, NamedTuple

import pytest
from greenproof_job import JOB, ROOT, relative
from greenproof_rows import row_of


class TestId(NamedTuple):
    """`tests/test_a.py::TestB::test_c[1]` is `("tests/test_a.py", ("TestB", "test_c"), "[1]")`."""

    path: str
    name: tuple[str, ...] = ()
    parameters: str = ""


def ids_from_json(tests: list[Any]) -> list[TestId]:
    return [TestId(path, tuple(name), parameters) for path, name, parameters in tests]


def identify(node: Any) -> TestId:
    """The id of a test, or of a class or file that holds tests."""
    names = _names_within_file(node)
    parameters = ""
    if names and "[" in names[-1]:
        names[-1], bracket, rest = names[-1].partition("[")
        parameters = (bracket + rest).replace(ROOT, "<root>")
    path = node.path if hasattr(node, "path") else node.fspath
    return TestId(relative(path), tuple(names), parameters)


def _names_within_file(node: Any) -> list[str]:
    names: list[str] = []
    for link in reversed(node.listchain()):
        if isinstance(link, pytest.File):
            return names
        if link.name != "()":  # older versions of pytest have a node for a class's instance
            names.insert(0, link.name)
    return []


def plan_of(chosen: list[tuple[TestId, Any]]) -> list[object]:
    """Each test, with where it is written and a digest of its parameters' values.

    A run against a mutant, which is code with a deliberate fault, needs neither.
    """
    if JOB["mutant"]:
        return [(test, None, "") for test, _ in chosen]
    plan: list[object] = []
    origins: dict[object, object] = {}  # the rows of one function share theirs
    for test, item in chosen:
        if (test.path, test.name) not in origins:
            origins[test.path, test.name] = _origin(item)
        row = row_of(item.callspec.params, ROOT) if hasattr(item, "callspec") else ""
        plan.append((test, origins[test.path, test.name], row))
    return plan


def _origin(item: Any) -> tuple[str, list[str]] | None:
    """The file and name under which a test is written, which differ from its id if it is inherited."""
    doctest = getattr(item, "dtest", None)
    if doctest is not None:
        module = doctest.globs.get("__name__", "")
        return identify(item).path, [*filter(None, doctest.name[len(module) :].split(".")), "doctest"]
    function = inspect.unwrap(getattr(item, "function", None))  # type: ignore[arg-type]
    module = sys.modules.get(getattr(function, "__module__", ""))
    if not inspect.isfunction(function) or not getattr(module, "__file__", None):
        return None
    return relative(module.__file__), function.__qualname__.split(".")  # type: ignore[union-attr]
