"""Puts a mutant into a process that has already imported the file, by swapping functions' code.

A mutant is the file with one deliberate fault. Swapping saves importing the project again for each.
Aliases, decorated functions and closures all hold the same function objects, so they see it too.
"""

from __future__ import annotations
import __future__

import ast
import gc
import os
import sys
from collections.abc import Iterator
from importlib.util import decode_source
from types import CodeType, FunctionType
from typing import Any, NamedTuple


class CannotSwap(Exception):
    """Only a process that imports the mutant afresh would give the right answer."""


class _Span(NamedTuple):
    """Where an outermost function stands, its decorators included."""

    first: int
    last: int
    headers: tuple[str, ...]  # lines that stand in for the block around it, when it is compiled alone


def _codes(code: CodeType) -> Iterator[CodeType]:
    """The code of everything that is defined inside, at any depth."""
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield constant
            yield from _codes(constant)


def _functions(node: ast.AST, headers: tuple[str, ...] = ()) -> Iterator[_Span]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, (ast.FunctionDef, ast.AsyncFunctionDef)):
            first = min(part.lineno for part in (child, *child.decorator_list))
            yield _Span(first, child.end_lineno or first, headers)
        elif isinstance(child, ast.ClassDef):
            # The class's name decides how private names are mangled.
            yield from _functions(child, (f"class {child.name}:",))
        elif not isinstance(child, ast.expr):
            yield from _functions(child, headers)


class Swapper:
    """Made once for a file, before forking."""

    def __init__(self, path: str, original: str) -> None:
        self._path = path
        tree = ast.parse(original)
        module = compile(tree, path, "exec", dont_inherit=True)
        self._flags = module.co_flags & __future__.annotations.compiler_flag
        self._spans = list(_functions(tree))
        name = os.path.basename(path)

        def is_here(file: object) -> bool:
            return isinstance(file, str) and file.endswith(name) and os.path.realpath(file) == path

        gc.unfreeze()  # frozen objects are not listed
        everything = gc.get_objects()
        gc.freeze()
        self._live_functions = [
            thing
            for thing in everything
            if type(thing) is FunctionType and is_here(thing.__code__.co_filename)
        ]
        modules = [module for module in list(sys.modules.values()) if type(module) is type(sys)]
        self._modules = [vars(module) for module in modules if is_here(vars(module).get("__file__"))]
        self._imported = bool(self._live_functions or self._modules)
        self._assignments = [node for node in tree.body if isinstance(node, (ast.Assign, ast.AnnAssign))]
        self._original_codes = set(_codes(module))

    def swap(self, line: int) -> None:
        """Take the function around `line` from the file as it is on disk now. Raises `SyntaxError` too."""
        with open(self._path, "rb") as file:
            lines = decode_source(file.read()).split("\n")
        if not self._imported:  # the mutant will be imported from disk
            compile("\n".join(lines), self._path, "exec", dont_inherit=True)
            return
        span = next((span for span in self._spans if span.first <= line <= span.last), None)
        if span is None:
            self._reassign(line, lines)
        else:
            self._swap_function(span, lines)

    def _swap_function(self, span: _Span, lines: list[str]) -> None:
        """Gives new code to every function object that was made from the span, inner ones included."""
        first, last, headers = span
        if not headers and lines[first - 1][:1].isspace():
            headers = ("if True:",)  # it is indented, as under an `if` or a `try`
        # Compiling one function, on its own lines, takes a fraction of the time of the whole file.
        text = "\n" * (first - 1 - len(headers)) + "\n".join([*headers, *lines[first - 1 : last], ""])
        new_codes: dict[tuple[str, int], list[CodeType]] = {}
        for code in _codes(compile(text, self._path, "exec", flags=self._flags, dont_inherit=True)):
            new_codes.setdefault((code.co_name, code.co_firstlineno), []).append(code)
        live = [
            function for function in self._live_functions if first <= function.__code__.co_firstlineno <= last
        ]
        if not live:
            raise CannotSwap
        for function in live:
            old = function.__code__
            matches = new_codes.get((old.co_name, old.co_firstlineno), [])
            # A hook or a decorator may have rewritten the code; a mutant may drop a closure's variable.
            if old not in self._original_codes or len(matches) != 1:
                raise CannotSwap
            if matches[0].co_freevars != old.co_freevars:
                raise CannotSwap
            function.__code__ = matches[0]

    def _reassign(self, line: int, lines: list[str]) -> None:
        """Give a module's constant its mutated value. The caller knows that nothing read it at import."""
        old = next(
            (node for node in self._assignments if node.lineno <= line <= (node.end_lineno or 0)), None
        )
        if old is None or len(self._modules) != 1:
            raise CannotSwap
        new = ast.parse("\n".join(lines[old.lineno - 1 : old.end_lineno])).body[0]
        names = self._modules[0]
        try:
            name = (old.targets[0] if isinstance(old, ast.Assign) else old.target).id  # type: ignore[attr-defined]
            # Only if working it out again gives what import gave.
            if repr(self._evaluate(old, names)) != repr(names[name]):
                raise CannotSwap
            names[name] = self._evaluate(new, names)
        except Exception as error:
            raise CannotSwap from error

    def _evaluate(self, assignment: Any, names: dict[str, object]) -> object:
        return eval(compile(ast.Expression(assignment.value), self._path, "eval"), names)
