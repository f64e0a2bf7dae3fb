"""Faults to write tests for: those that a model proposes for a concern, and mutants that survive."""

import ast
import importlib.util
import io
import tokenize
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import zip_longest

from greenproof.checks.context import Context
from greenproof.checks.mutation.budget import Budget
from greenproof.checks.mutation.sampling import fair_order, mutants_of
from greenproof.checks.mutation.scoring import score
from greenproof.model.change import Blob, lines_of
from greenproof.model.record import MutantStatus, Side
from greenproof.syntax.model import Mutant

_MUTANTS_AT_A_TIME = 100


@dataclass(frozen=True)
class Fault:
    path: str
    real: Blob
    faulty: Blob
    description: str
    survives: bool = False  # already shown, by the mutation engine

    @property
    def lines(self) -> tuple[int, list[str], list[str]]:
        """The first line that differs, and the lines of each version from there to the last that does."""
        old, new = ([line.decode(errors="replace") for line in lines_of(b)] for b in (self.real, self.faulty))
        top = next((n for n, (one, other) in enumerate(zip_longest(old, new)) if one != other), len(old))
        old, new = old[top:], new[top:]
        while old and new and old[-1] == new[-1]:
            del old[-1], new[-1]
        return top + 1, old, new

    @property
    def diff(self) -> str:
        _, old, new = self.lines
        return "\n".join([*(f"- {line}" for line in old), *(f"+ {line}" for line in new if line.strip())])


def edited(path: str, real: Blob, near: int, old: str, new: str, description: str) -> Fault | None:
    """None unless `old` is in the file. Of several places, the one nearest to the line is meant."""
    text = importlib.util.decode_source(real.read())
    pieces = text.split(old) if old.strip() else [text]
    places = [len(old.join(pieces[:n])) for n in range(1, min(len(pieces), 1000))]
    if not places:
        return None
    at = min(places, key=lambda place: abs(text.count("\n", 0, place) + 1 - near))
    content = (text[:at] + new + text[at + len(old) :]).encode(_encoding(real), "backslashreplace")
    return Fault(path, real, Blob.of(content, real.kind), description)


def _encoding(source: Blob) -> str:
    return tokenize.detect_encoding(io.BytesIO(source.read()).readline)[0]


def essence(source: Blob) -> str | None:
    """The code without its layout, comments and docstrings. None if this Python cannot compile it."""
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(b"".join(source.chunks()))
            compile(tree, "", "exec", dont_inherit=True)
        for node in ast.walk(tree):
            if isinstance(body := getattr(node, "body", None), list):
                body[:] = [
                    s for s in body if not (isinstance(s, ast.Expr) and isinstance(s.value, ast.Constant))
                ]
        return ast.dump(tree)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def survivors(context: Context, paths: list[str], most: int) -> tuple[list[Fault], int, int]:
    """One a line, those that tests run first; and the numbers of mutants that were and were not judged."""
    view, budget = context.view, Budget(context, 0)
    changed = (
        {} if context.options.mutate_all else {edit.path: edit.added_lines for edit in view.source_edits}
    )
    mutants = fair_order(mutant for path in paths for mutant in mutants_of(view, path, changed.get(path)))
    alive: dict[tuple[str, int], tuple[bool, Fault]] = {}
    done = 0
    for batch in _batches(mutants):
        judged = score(context, batch, budget)
        done += len(judged)
        for mutant in (mutant for mutant in batch if mutant in judged):
            status, _, thorough = judged[mutant]
            if status in (MutantStatus.SURVIVED, MutantStatus.UNCOVERED):
                fault = _of(context, mutant, thorough)
                alive.setdefault((mutant.path, mutant.line), (status is MutantStatus.UNCOVERED, fault))
        if sum(not unrun for unrun, _ in alive.values()) >= most or budget.left() <= 0:
            break
    ranked = sorted(alive.values(), key=lambda pair: pair[0])
    return [fault for _, fault in ranked[:most]], done, len(mutants) - done


def _batches(mutants: list[Mutant]) -> Iterator[list[Mutant]]:
    return (mutants[at : at + _MUTANTS_AT_A_TIME] for at in range(0, len(mutants), _MUTANTS_AT_A_TIME))


def _of(context: Context, mutant: Mutant, survives: bool) -> Fault:
    source, real = context.view.source_file(Side.HEAD, mutant.path), context.view.change.head[mutant.path]
    assert source is not None
    description = f"a mutant ({mutant.operator})" + f" in {mutant.function}" * bool(mutant.function)
    return Fault(mutant.path, real, Blob.of(source.mutated(mutant), real.kind), description, survives)
