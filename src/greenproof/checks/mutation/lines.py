"""Chooses the lines into which mutation testing puts faults.

A line is "open" to faults unless the policy's `paths.no_mutation` or a comment such as `# pragma: no
mutate` spares it. By default a comment that the change itself adds spares nothing, or an author could opt
out.
"""

import posixpath
import re
from collections.abc import Iterable

from greenproof.checks.context import Context
from greenproof.ecosystems import language_of
from greenproof.ecosystems.variants import Lines
from greenproof.edits.view import ChangeView
from greenproof.execution.variants.faults import FaultFinder, support_for
from greenproof.model.change import inside, lines_of
from greenproof.model.record import Role, Side
from greenproof.syntax.mutant import Mutant

_SUPPRESSION = re.compile(rb"(#|//)\s*(pragma|greenproof):\s*no[ -]mutat", re.IGNORECASE)
# Code that greenproof cannot parse. Only `mutation.command` can put faults into it.
_SUFFIXES_WITHOUT_GRAMMAR = frozenset(
    {".c", ".cc", ".cpp", ".cxx", ".h", ".hh", ".hpp", ".m", ".mm", ".swift", ".zig", ".cs", ".fs", ".vb"}
    | {".kt", ".scala", ".groovy", ".clj", ".rb", ".php", ".lua", ".dart", ".ex", ".erl", ".hs", ".ml", ".jl"}
)


def wanted_lines(context: Context, *, trusting: bool = False) -> Lines:
    """The added lines of source, or all of them if the user asked for whole files.

    `trusting` also honours suppression comments that the change itself adds.
    """
    view, places = context.view, context.options.mutate_paths or ("",)
    candidates: dict[str, Iterable[int] | None]
    if context.options.mutate_all:
        candidates = dict.fromkeys(sorted(view.change.head))
    else:
        candidates = {edit.path: edit.added_lines for edit in view.change.edits if edit.new}
    wanted = {}
    for path, lines in candidates.items():
        if any(inside(path, place) for place in places) and view.roles.of(path) is Role.SOURCE:
            wanted[path] = open_lines(view, path, lines, trusting)
    return {path: lines for path, lines in wanted.items() if lines}


def open_lines(
    view: ChangeView, path: str, lines: Iterable[int] | None, trusting: bool = False
) -> frozenset[int]:
    """Those of `lines`, or of the whole file, that neither the policy nor a comment spares."""
    is_code = language_of(path) or posixpath.splitext(path)[1] in _SUFFIXES_WITHOUT_GRAMMAR
    if not is_code or not view.change.head[path].regular:
        return frozenset()
    if path in view.policy.globs(view.policy.config.paths.no_mutation):
        return frozenset()
    if not support_for(path).is_under_test(path, view.text(Side.HEAD, path)):
        return frozenset()
    if lines is None:
        lines = range(1, len(lines_of(view.change.head[path])) + 1)
    return frozenset(lines) - _suppressed(view, path, trusting)


def open_mutants(view: ChangeView, faults: FaultFinder, path: str, lines: frozenset[int]) -> list[Mutant]:
    """The faults for `lines`. Emptying a function starts on another line, which a comment may spare too."""
    spared = _suppressed(view, path, trusting=False) - lines
    return [mutant for mutant in faults.mutants(path, lines) if mutant.line not in spared]


def _suppressed(view: ChangeView, path: str, trusting: bool) -> set[int]:
    now = lines_of(view.change.head[path])
    marked = {number for number, line in enumerate(now, 1) if _SUPPRESSION.search(line)}
    if trusting or not marked:
        return marked
    for edit in view.change.edits:
        if edit.path != path:
            continue
        before = lines_of(edit.old)
        for old, new in edit.hunks:
            # A line that had the comment keeps it when it is edited.
            marked_before = [number for number in old if _SUPPRESSION.search(before[number - 1])]
            if len(marked.intersection(new)) > len(marked_before):
                marked.difference_update(new)
    return marked
