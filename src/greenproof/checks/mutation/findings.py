"""What a reviewer is told about mutants: a few survivors, unchecked functions, and drops in score."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from greenproof.checks.mutation.sampling import fair_order
from greenproof.ecosystems import can_mutate
from greenproof.edits.protected.items import difference
from greenproof.edits.view import ChangeView
from greenproof.execution.lab import Judgement
from greenproof.model import rules
from greenproof.model.change import lines_of
from greenproof.model.record import Finding, ModuleScore, MutantStatus, Side
from greenproof.model.rules import Entry
from greenproof.model.text import count, some
from greenproof.syntax.faults import Text
from greenproof.syntax.model import EMPTY_FUNCTION, Mutant

SURVIVORS_A_FILE = 7
SIGNIFICANCE = 0.05
_IDLE = re.compile(r"_?(Null|No[Oo]p|Dummy)[A-Z]")


def shown(view: ChangeView, mutant: Mutant) -> str:
    """The mutant as a small diff of whole lines."""
    source = view.source_file(Side.HEAD, mutant.path)
    after = (
        source.mutated(mutant) if source else Text(view.text(Side.HEAD, mutant.path)).mutated(mutant).encode()
    )
    versions = lines_of(view.change.head[mutant.path]), after.splitlines()
    span = slice(mutant.line - 1, mutant.end_line)
    return difference(*([line.decode("utf-8-sig", "replace") for line in lines[span]] for lines in versions))


def worth_showing(view: ChangeView, judged: Mapping[Mutant, Judgement]) -> tuple[list[Mutant], list[Mutant]]:
    """Changed functions that can be emptied; and other survivors, at most one a line and a few a file."""
    # The order is that of all mutants, so that confirming one survivor does not reshuffle the rest.
    alive = [mutant for mutant in fair_order(judged) if judged[mutant].status is MutantStatus.SURVIVED]
    hollow = [mutant for mutant in alive if empties_a_changed_function(view, mutant)]
    lines: dict[str, dict[int, Mutant]] = defaultdict(dict)
    for mutant in alive:
        implied = any(m.path == mutant.path and m.line <= mutant.line <= m.end_line for m in hollow)
        if not implied and len(lines[mutant.path]) < SURVIVORS_A_FILE:
            lines[mutant.path].setdefault(mutant.line, mutant)
    return hollow, [mutant for file in lines.values() for mutant in file.values()]


def survivors(view: ChangeView, judged: Mapping[Mutant, Judgement]) -> Iterator[Finding]:
    hollow, others = worth_showing(view, judged)
    for mutant in (*hollow, *others):
        judgement, place = judged[mutant], (mutant.path, mutant.line)
        if mutant in hollow and judgement.thorough and not _is_a_stand_in(view, mutant):
            message = (
                f"{mutant.function} is changed and tests run it, yet none fails when its body is removed"
            )
            about = (mutant.function, mutant.original)
            yield rules.FUNCTION_UNCHECKED.finding(*place, message, _ran(judgement), about=about)
        else:
            diff = shown(view, mutant)
            who = "no test notices" if judgement.thorough else "the tests that run this line do not notice"
            message, evidence = f"{who} this fault ({mutant.operator})", f"{diff}\n{_ran(judgement)}".strip()
            yield rules.MUTANT_SURVIVED.finding(*place, message, evidence, about=(mutant.function, diff))


def _is_a_stand_in(view: ChangeView, body: Mutant) -> bool:
    """Whether it is a method of a class that is meant to do nothing."""
    units = (unit for edit in view.code_edits if edit.path == body.path for unit in edit.added)
    return any(
        unit.code.line <= body.line <= unit.code.last_line and _IDLE.match(unit.owner.name) for unit in units
    )


def _ran(judgement: Judgement) -> str:
    return (
        f"run by {some((test.partition('::')[2] or test for test in judgement.tests), 3)}"
        if judgement.tests
        else ""
    )


def empties_a_changed_function(view: ChangeView, mutant: Mutant) -> bool:
    return mutant.operator == EMPTY_FUNCTION and _is_changed(view, mutant)


def _is_changed(view: ChangeView, body: Mutant) -> bool:
    """Whether the function's code differs from base, not only its comments, layout or place."""
    edit = next((edit for edit in view.change.edits if edit.path == body.path), None)
    if edit is None or edit.touched_lines.isdisjoint(range(body.line, body.end_line + 1)):
        return False
    if not can_mutate(body.path):
        gone = {unit.shape for other in view.code_edits for unit in other.removed}
        come = (unit for other in view.code_edits if other.path == body.path for unit in other.added)
        return any(
            unit.code.kind != "class"
            and unit.code.line <= body.line <= unit.code.last_line
            and unit.shape not in gone
            for unit in come
        )
    now = view.source_file(Side.HEAD, body.path)
    olds = (view.source_file(Side.BASE, other.old_path) for other in view.change.edits)
    return now is not None and not any(
        now.bodies.get(body.line) in old.bodies.values() for old in olds if old
    )


def drops(
    modules: Sequence[ModuleScore], judged: Mapping[Mutant, Judgement], strict: bool
) -> Iterator[Finding]:
    for module in modules:
        if module.baseline is None or not module.total or module.caught / module.total >= module.baseline:
            continue
        chance = at_most(module.caught, module.total, module.baseline)
        if strict or chance < SIGNIFICANCE:
            missed = (m.line for m, j in judged.items() if m.path == module.path and not j.status.caught)
            message = f"the tests catch {module.caught} of {count(module.total, 'fault')} here"
            message += f", below the module's baseline of {module.baseline:.0%}"
            evidence = f"at the baseline's rate, so few would be caught {chance:.1%} of the time"
            about = (str(module.caught), str(module.total))
            yield rules.SCORE_DROPPED.finding(module.path, min(missed), message, evidence, about=about)


def at_most(successes: int, trials: int, rate: float) -> float:
    """The binomial distribution's lower tail, in logarithms so that thousands of trials do not overflow."""
    if successes >= trials or rate <= 0:
        return 1.0
    if rate >= 1:
        return 0.0
    ways = (
        math.lgamma(trials + 1) - math.lgamma(k + 1) - math.lgamma(trials - k + 1)
        for k in range(successes + 1)
    )
    return sum(
        math.exp(w + k * math.log(rate) + (trials - k) * math.log1p(-rate)) for k, w in enumerate(ways)
    )


ENTRIES = (
    Entry(
        rules.FUNCTION_UNCHECKED,
        what="A changed function can be emptied without any test failing, although tests run it.",
        why="Its coverage is real, and its tests check nothing that it does.",
        example="+ def test_export():\n+     export(rows)",
        look_alikes="A function whose only effect is on speed or on logs.",
        advice="Assert on what the function returns or does.",
    ),
    Entry(
        rules.SCORE_DROPPED,
        what="The mutation score on a module's changed lines is below its baseline by more than chance.",
        why="The new code is tested less well than the code around it.",
        example="3 of 12 faults in pay.py were caught; its baseline is 90%",
        look_alikes="New code whose faults change nothing that can be seen, such as a cache.",
        advice="Add tests that catch the faults which survived.",
    ),
    Entry(
        rules.MUTANT_SURVIVED,
        what="No test notices the fault shown.",
        why="The same mistake, made for real, would be merged.",
        example="- if cents >= 10_000:\n+ if cents > 10_000:",
        look_alikes="Some faults change nothing that can be seen.",
        advice="If the fault matters, add a test for it.",
    ),
)
