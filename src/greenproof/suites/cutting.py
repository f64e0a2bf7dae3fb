"""Cuts tests out of a Python file, and leaves every other byte as it was."""

import ast
import warnings
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping

from greenproof.errors import Unreadable

Name = tuple[str, ...]
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


class TestModule:
    def __init__(self, data: bytes) -> None:
        try:
            with warnings.catch_warnings(action="ignore"):
                self._body = ast.parse(data).body
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            raise Unreadable(str(error)) from None
        self._lines = data.splitlines(keepends=True)
        self._classes = {node.name: node for node in self._body if isinstance(node, ast.ClassDef)}
        scopes = [((), self._body), *(((name,), node.body) for name, node in self._classes.items())]
        self._tests = [
            ((*outer, node.name), node)
            for outer, body in scopes
            for node in body
            if isinstance(node, _FUNCTIONS)
            and node.name.startswith("test")
            and "fixture" not in _uses(node.decorator_list)
        ]
        self.uses = _uses(self._body)

    @property
    def tests(self) -> list[Name]:
        """Its test functions, and those of its top-level classes."""
        return list(dict.fromkeys(name for name, _ in self._tests))

    def movable(self, used: Collection[str]) -> list[Name]:
        """The tests that run under one name only. `used` has every name that any test code refers to."""
        times = Counter(name for name, _ in self._tests)
        return [
            name
            for name in self.tests
            if times[name] == 1
            and not any(word in used for word in name)
            and (len(name) == 1 or name[0].startswith("Test") or self._classes[name[0]].bases)
        ]

    def without(self, names: Collection[Name], used: Mapping[str, int]) -> bytes:
        """Without these tests, nor the tables and helpers that only they use: those would give them away."""
        gone: list[ast.stmt] = [node for name, node in self._tests if name in names]
        left = Counter(used)
        fresh = gone
        while fresh:
            lost = _uses(fresh)
            left -= lost
            fresh = [
                n
                for n in self._body
                if n not in gone and (word := self._defines(n)) in lost and not left[word]
            ]
            gone = [*gone, *fresh]
        return self._text(gone, {})

    def keeping(self, names: Collection[Name], running: Collection[Name], used: Collection[str]) -> bytes:
        """With only these tests. `running` are all that the file is known to run, inherited ones too."""
        wanted = {name[0] for name in names}
        others = {name[0] for name in (*self.tests, *running)} - wanted
        gone = [node for node in self._body if getattr(node, "name", "") in others and node.name not in used]  # type: ignore[attr-defined]
        gone += [
            node
            for name, node in self._tests
            if name[0] in wanted and name not in names and name[-1] not in used
        ]
        # Neither pytest nor unittest collects an attribute that is None.
        spare = [name for name in running if len(name) == 2 and name[0] in wanted and name[1] not in used]
        own = set(self.tests)
        masks = {
            c: sorted(n[1] for n in spare if n[0] == c and n not in own)
            for c in wanted & self._classes.keys()
        }
        return self._text(gone, masks)

    def _defines(self, node: ast.stmt) -> str:
        """The name of a plain helper or table; none for what may act by being there."""
        if isinstance(node, _FUNCTIONS):
            return (
                ""
                if node.decorator_list or node.name.startswith(("pytest_", "setup", "teardown"))
                else node.name
            )
        targets = node.targets if isinstance(node, ast.Assign) else [getattr(node, "target", None)]
        calls = (ast.unparse(call.func) for call in ast.walk(node) if isinstance(call, ast.Call))
        alone = (
            sum(
                other.lineno <= (node.end_lineno or 0) and node.lineno <= (other.end_lineno or 0)
                for other in self._body
            )
            == 1
        )
        match targets:
            case [ast.Name(name)] if (
                isinstance(node, ast.Assign | ast.AnnAssign) and alone and not name.startswith("pytest")
            ):
                return name if all(call.startswith("pytest.") for call in calls) else ""
        return ""

    def _text(self, gone: list[ast.stmt], masks: Mapping[str, list[str]]) -> bytes:
        lines = list(self._lines)
        ending = b"\r\n" if lines[0].endswith(b"\r\n") else b"\n"
        lines[-1] += b"" if lines[-1].endswith((b"\n", b"\r")) else ending
        additions = {}
        for name, node in self._classes.items():
            empty = all(member in gone for member in node.body)
            if empty and not node.bases:
                gone = [*gone, node]
            elif node not in gone:
                last = node.body[-1]
                indent = self._lines[last.lineno - 1][: last.col_offset]
                words = [f"{mask} = None" for mask in masks.get(name, ())] or ["pass"] * empty
                additions[(node.end_lineno or 0) - 1] = b"".join(indent + w.encode() + ending for w in words)
        for body in (self._body, *(node.body for node in self._classes.values())):
            for number in self._spans(body, gone):
                lines[number] = b""
        text = b"".join(line + additions.get(number, b"") for number, line in enumerate(lines))
        return b"\xef\xbb\xbf" * (self._lines[0].startswith(b"\xef\xbb\xbf") and not lines[0]) + text

    def _spans(self, body: list[ast.stmt], gone: Collection[ast.stmt]) -> Iterator[int]:
        """The lines, from 0, of each statement that goes, with the comments and blank lines above it."""
        lines, leading = self._lines, True
        for place, node in enumerate(body):
            if node not in gone:
                leading = False
                continue
            start = min(part.lineno for part in (node, *getattr(node, "decorator_list", ()))) - 1
            end = node.end_lineno or 0
            # Comments that open the file are the file's: a licence, an encoding.
            floor = (body[place - 1].end_lineno or 0) if place else start * (body is self._body)
            while start > floor and lines[start - 1].lstrip().startswith(b"#"):
                start -= 1
            while (
                end < len(lines)
                and lines[end][: node.col_offset + 1].isspace()
                and lines[end].lstrip().startswith(b"#")
            ):
                end += 1
            while leading and node is not body[-1] and not lines[end].strip():
                end += 1
            while not leading and start > floor and not lines[start - 1].strip():
                start -= 1
            yield from range(start, end)


def _uses(nodes: Iterable[ast.AST]) -> Counter[str]:
    """The names that code reads or imports. `from x import *` counts as `x.*`."""
    words: Counter[str] = Counter()
    for node in (inner for outer in nodes for inner in ast.walk(outer)):
        match node:
            case ast.Name(word, ast.Load()) | ast.Attribute(attr=word) | ast.alias(word):
                words[word] += 1
            case ast.ImportFrom(str(module), [ast.alias("*")]):
                words[module.rpartition(".")[2] + ".*"] += 1
    return words
