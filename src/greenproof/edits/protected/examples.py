"""The examples in Rust's documentation, which `cargo test` runs."""

from collections.abc import Iterator

from greenproof.edits.protected.items import ProtectedEdit, difference, protect
from greenproof.edits.view import ChangeView
from greenproof.model.record import ProtectedKind, Side
from greenproof.syntax.code import WORD
from greenproof.syntax.patterns import pattern

_DOCUMENTATION = pattern(r"(?m)^[ \t]*//[/!](.*)")
_IS_RUN = pattern(r"(rust|edition\d+|[, ])*")


def _assertions(text: str) -> Iterator[str]:
    fence = None
    for line in map(str.strip, _DOCUMENTATION.findall(text)):
        if line.startswith("```"):
            fence = line.lstrip("`") if fence is None else None
        elif fence is not None and _IS_RUN.fullmatch(fence) and "assert" in line:
            yield line


def find(view: ChangeView) -> Iterator[ProtectedEdit]:
    edits = [edit for edit in view.change.edits if edit.path.endswith(".rs")]
    kept = {"".join(line.split()) for edit in edits for line in _assertions(view.text(Side.HEAD, edit.path))}
    for edit in (edit for edit in edits if edit.old and edit.new):
        old = dict.fromkeys(_assertions(view.text(Side.BASE, edit.old_path)))
        lost = [line for line in old if "".join(line.split()) not in kept]
        if lost := [line for line in lost if view.removed_names.isdisjoint(WORD.findall(line))]:
            new = list(_assertions(view.text(Side.HEAD, edit.path)))
            summary, line = (
                "a tested example is changed, or no longer run",
                min(edit.touched_lines, default=None),
            )
            evidence = difference(lost, (line for line in new if line not in old))
            yield ProtectedEdit(protect(ProtectedKind.TEST, edit.path, line, summary, evidence, [lost, new]))
