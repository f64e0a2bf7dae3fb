"""Which mutants to try, and in what order, so that stopping anywhere leaves a fair sample."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from itertools import zip_longest

from greenproof.edits.view import ChangeView
from greenproof.model.change import lines_of
from greenproof.model.record import Side
from greenproof.syntax.model import EMPTY_FUNCTION, Mutant

_SUPPRESSION = re.compile(rb"(#|//)\s*(pragma|greenproof):\s*no[ -]mutat", re.IGNORECASE)


def mutants_of(
    view: ChangeView, path: str, lines: Collection[int] | None, *, trusting: bool = False
) -> list[Mutant]:
    """`trusting` also honours suppression comments that the change itself adds."""
    source = view.source_file(Side.HEAD, path)
    if source is None or path in view.policy.globs(view.policy.config.paths.no_mutation):
        return []
    marked = suppressed(view, path, trusting)
    return [mutant for mutant in source.mutants(lines) if mutant.line not in marked]


def suppressed(view: ChangeView, path: str, trusting: bool) -> set[int]:
    """The lines that a comment keeps from being mutated."""
    marked = {
        number for number, line in enumerate(lines_of(view.change.head[path]), 1) if _SUPPRESSION.search(line)
    }
    edit = next((edit for edit in view.change.edits if edit.path == path), None) if marked else None
    if edit and not trusting:
        before = lines_of(edit.old)
        for old, new in edit.hunks:
            # A line that had the comment keeps it when it is edited.
            if len(marked.intersection(new)) > sum(bool(_SUPPRESSION.search(before[n - 1])) for n in old):
                marked.difference_update(new)
    return marked


def ranges(lines: Collection[int]) -> list[tuple[int, int]]:
    """The first and last of each run of consecutive lines."""
    ordered = sorted(lines)
    firsts, lasts = ([line for line in ordered if line + step not in lines] for step in (-1, 1))
    return list(zip(firsts, lasts, strict=True))


def lot(*content: object) -> bytes:
    """A random-looking rank that is the same on every run."""
    return hashlib.blake2b(repr(content).encode(errors="replace"), digest_size=8).digest()


def fair_order(mutants: Iterable[Mutant]) -> list[Mutant]:
    """One mutant of every line, in a shuffled order of lines; then a second of each, and so on."""
    lines: dict[object, list[Mutant]] = defaultdict(list)
    for mutant in sorted(mutants, key=lambda m: lot(m.path, m.function, m.original, m.replacement)):
        lines[mutant.path, mutant.line, mutant.operator == EMPTY_FUNCTION].append(mutant)
    return [mutant for turn in zip_longest(*lines.values()) for mutant in turn if mutant]
