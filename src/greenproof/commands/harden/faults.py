"""Faults to write tests for: those that a model proposes for a concern, and mutants that survive."""

import ast
import importlib.util
import io
import tokenize
import warnings
from dataclasses import dataclass
from itertools import zip_longest
from typing import NamedTuple

from greenproof.checks.context import Context
from greenproof.checks.mutation.assignments import projects_testing
from greenproof.checks.mutation.lines import open_mutants, wanted_lines
from greenproof.checks.mutation.mutating import clock_for
from greenproof.checks.mutation.own_faults import Scorer
from greenproof.ecosystems.variants import Judgement
from greenproof.execution.variants.faults import FaultFinder
from greenproof.execution.variants.sample import fair_order
from greenproof.model.change import Blob, lines_of
from greenproof.model.record import MutantStatus
from greenproof.syntax.model import Mutant

_MUTANTS_AT_A_TIME = 100
_USUAL_SECONDS = 10  # to look for survivors on changed lines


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


class Survivors(NamedTuple):
    faults: list[Fault]
    judged: int  # mutants
    untried: int


def survivors(context: Context, paths: list[str], most: int) -> Survivors:
    """Mutants that the suite misses: one a line, and those that tests run before those that none does."""
    finder, lines = FaultFinder(context.view), wanted_lines(context)
    mutants = fair_order(
        mutant
        for path in paths
        if path in lines
        for mutant in open_mutants(context.view, finder, path, lines[path])
    )
    # Any batch may take all the time that is left, since the first few usually hold enough survivors.
    scorer = Scorer(context, finder, clock_for(context, weight=_USUAL_SECONDS))
    judged: dict[Mutant, Judgement] = {}
    missed: dict[tuple[str, int], Mutant] = {}  # by line
    for start in range(0, len(mutants), _MUTANTS_AT_A_TIME):
        batch = mutants[start : start + _MUTANTS_AT_A_TIME]
        judged |= scorer.score(projects_testing(context, batch[0].path), batch).judged
        for mutant in batch:
            if mutant in judged and judged[mutant].status in (MutantStatus.SURVIVED, MutantStatus.UNCOVERED):
                missed.setdefault((mutant.path, mutant.line), mutant)
        run_and_missed = sum(judged[mutant].status is MutantStatus.SURVIVED for mutant in missed.values())
        if run_and_missed >= most or scorer.ran_out_of_time:
            break
    ranked = sorted(missed.values(), key=lambda mutant: judged[mutant].status is MutantStatus.UNCOVERED)
    faults = [_fault_of(context, finder, mutant, judged[mutant]) for mutant in ranked[:most]]
    return Survivors(faults, len(judged), len(mutants) - len(judged))


def _fault_of(context: Context, finder: FaultFinder, mutant: Mutant, judgement: Judgement) -> Fault:
    description = f"a mutant ({mutant.operator})"
    if mutant.function:
        description += f" in {mutant.function}"
    real, faulty = context.view.change.head[mutant.path], finder.fault(mutant).content
    return Fault(mutant.path, real, faulty, description, survives=judgement.thorough)
