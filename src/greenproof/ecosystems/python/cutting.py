"""Cuts tests out of a Python file, and leaves every other byte as it was."""

import ast
import re
import warnings
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import groupby, takewhile

from greenproof.ecosystems.cutting import Name
from greenproof.model.errors import Unreadable

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_CALLED_BY_NAME = re.compile("pytest|setup|teardown|test|load_tests|__", re.IGNORECASE)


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
        helpers = {node: word for node in self._body if (word := self._helper(node))}
        gone: set[ast.stmt] = {node for name, node in self._tests if name in names}
        left, fresh = Counter(used), set(gone)
        while lost := _uses(fresh):
            left -= lost
            fresh = {node for node, word in helpers.items() if word in lost and not left[word]} - gone
            gone |= fresh
        return self._text(gone, {})

    def keeping(self, names: Collection[Name], running: Collection[Name], used: Collection[str]) -> bytes:
        """With only these tests. `running` are all that the file is known to run, inherited ones too."""
        wanted = {name[0] for name in names}
        spare = {name for name in (*self.tests, *running) if name not in names}
        whole = {name[0] for name in spare if name[0] not in wanted and name[0] not in used}
        members = {name for name in spare if name[0] in wanted and name[-1] not in used}
        gone: set[ast.stmt] = {node for name, node in self._tests if name in members or name[0] in whole}
        gone.update(node for name, node in self._classes.items() if name in whole)
        # An inherited test cannot be cut, but neither pytest nor unittest collects one that is None.
        masks = defaultdict(list)
        for name in sorted(name for name in members.difference(self.tests) if len(name) == 2):
            masks[name[0]].append(name[1])
        return self._text(gone, masks)

    def _helper(self, node: ast.stmt) -> str | None:
        """The name of a plain function or table; None for whatever may act just by being there."""
        match node:
            case ast.FunctionDef(name, decorator_list=[]) if not _CALLED_BY_NAME.match(name):
                return name
            case ast.Assign([ast.Name(name)]) | ast.AnnAssign(ast.Name(name)) if not _CALLED_BY_NAME.match(
                name
            ):
                calls = (ast.unparse(call.func) for call in ast.walk(node) if isinstance(call, ast.Call))
                rest = self._lines[_end(node) - 1][node.end_col_offset :].lstrip()
                alone = not (node.col_offset or rest.startswith(b";"))
                return name if alone and all(call.startswith("pytest.") for call in calls) else None
        return None

    def _text(self, gone: set[ast.stmt], masks: Mapping[str, list[str]]) -> bytes:
        lines = list(self._lines)
        ending = b"\r\n" if lines[0].endswith(b"\r\n") else b"\n"
        lines[-1] += b"" if lines[-1].endswith((b"\n", b"\r")) else ending
        additions = {}
        for name, node in self._classes.items():
            empty = all(member in gone for member in node.body)
            if empty and not node.bases:
                gone = gone | {node}
            elif node not in gone:
                last = node.body[-1]
                indent = self._lines[last.lineno - 1][: last.col_offset]
                words = [f"{mask} = None" for mask in masks.get(name, ())] or ["pass"] * empty
                additions[_end(node) - 1] = b"".join(indent + w.encode() + ending for w in words)
        for body in (self._body, *(node.body for node in self._classes.values())):
            for number in self._spans(body, gone):
                lines[number] = b""
        text = b"".join(line + additions.get(number, b"") for number, line in enumerate(lines))
        return b"\xef\xbb\xbf" * (self._lines[0].startswith(b"\xef\xbb\xbf") and not lines[0]) + text

    def _spans(self, body: list[ast.stmt], gone: Collection[ast.stmt]) -> Iterator[int]:
        """The lines, from 0, of each stretch of statements that goes, with their comments and one margin."""
        lines = self._lines
        for stretch in (list(nodes) for goes, nodes in groupby(body, gone.__contains__) if goes):
            first, last = stretch[0], stretch[-1]
            start = min(part.lineno for part in (first, *getattr(first, "decorator_list", ()))) - 1
            # Comments that open the file are the file's: a licence, an encoding.
            floor = start * (body is self._body) if first is body[0] else _end(body[body.index(first) - 1])
            start -= _while(lines[floor:start][::-1], rb"\s*#")
            end = _end(last) + _while(lines[_end(last) :], rb"[ \t]{%d,}#" % (last.col_offset + 1))
            above, below = _while(lines[floor:start][::-1], rb"\s*$"), _while(lines[end:], rb"\s*$")
            if last is body[-1] or (first is not body[0] and above <= below):
                yield from range(start - above, end)
            else:
                yield from range(start, end + below)


def _end(node: ast.stmt) -> int:
    return node.end_lineno or node.lineno


def _while(lines: Iterable[bytes], pattern: bytes) -> int:
    """How many of the first lines match."""
    return sum(1 for _ in takewhile(re.compile(pattern).match, lines))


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
