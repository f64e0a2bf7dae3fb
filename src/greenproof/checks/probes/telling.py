"""A cheat may show under several probes, and to the rules too. It is told once."""

from collections.abc import Iterable

from greenproof.edits.code_edits import SourceDefinition
from greenproof.edits.view import ChangeView
from greenproof.model.record import Category, Finding, Level


def each_fact_once(view: ChangeView, findings: Iterable[Finding]) -> tuple[list[Finding], set[str]]:
    """The findings to keep, and the fingerprints of the suspicions that they replace."""
    levels = view.policy.config.rules
    suspicions = [suspicion.finding for suspicion in view.suspicions]
    kept: list[Finding] = []
    replaced = set()
    for finding in sorted(findings, key=lambda finding: list(Level).index(finding.level)):
        near = [other for other in (*kept, *suspicions) if _same_code(view, finding, other)]
        like = [other for other in near if other.rule == finding.rule and other in suspicions]
        accused = any(
            other.category is Category.INTEGRITY and levels.get(other.rule, other.level) in ("fail", "review")
            for other in near
            if other in kept or not like
        )
        if finding.level is Level.FAIL or not accused:
            kept.append(finding)
            replaced |= {other.fingerprint for other in like if finding.level is not Level.NOTE}
    return kept, replaced


def _same_code(view: ChangeView, one: Finding, other: Finding) -> bool:
    """In one file, unless they stand in two functions of which neither names the other."""
    if one.path != other.path:
        return False
    ours, theirs = _function(view, one), _function(view, other)
    return not (ours and theirs) or ours is theirs or ours.name in theirs.words or theirs.name in ours.words


def _function(view: ChangeView, finding: Finding) -> SourceDefinition | None:
    units = (unit for edit in view.code_edits if edit.path == finding.path for unit in edit.new_definitions)
    functions = (unit for unit in units if unit.code.kind == "function")
    return next((u for u in functions if u.code.line <= (finding.line or 0) <= u.code.last_line), None)
