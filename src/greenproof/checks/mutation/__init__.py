"""The `mutation` check: would the tests notice if the changed lines were wrong?"""

import posixpath
from collections import Counter
from collections.abc import Collection, Mapping, Sequence

from greenproof.checks.context import Context
from greenproof.checks.draft import ResultDraft
from greenproof.checks.mutation import backends, findings
from greenproof.checks.mutation.backends.model import Verdicts
from greenproof.checks.mutation.budget import Budget
from greenproof.checks.mutation.deciding import compared_with_baseline, deciding
from greenproof.checks.mutation.sampling import fair_order, mutants_of
from greenproof.checks.mutation.scoring import require_green, score
from greenproof.checks.mutation.strength import Strength
from greenproof.ecosystems import can_mutate
from greenproof.edits.view import ChangeView
from greenproof.execution.lab import Judgement
from greenproof.model.baseline import BASELINE_FILE, Entry, read_baseline
from greenproof.model.change import ancestors, inside
from greenproof.model.errors import CannotCheck
from greenproof.model.evidence import CheckResult, Suspicions
from greenproof.model.record import (
    Certainty,
    ModuleScore,
    MutantInfo,
    MutantStatus,
    MutationInfo,
    NotChecked,
    Side,
    TestStrength,
)
from greenproof.model.text import count, some
from greenproof.syntax.model import Mutant

_LINES_SHARE = 0.85  # of the budget, where new tests want the rest


def run(context: Context, suspicions: Suspicions) -> CheckResult:
    view, result = context.view, ResultDraft()
    mutants = [] if context.config.mutation.command else fair_order(_wanted(context, result))
    lines = backends.wanted_lines(context)
    if context.options.mutate_all and not (context.whole_files or lines):
        places = some(context.options.mutate_paths) or "this repository"
        result.doubts.append(f"there is no source that greenproof can mutate in {places}")
    baselines = _baselines(view, {mutant.path for mutant in mutants}.union(lines))
    result.required = bool(baselines)
    tests_changed = not context.options.mutate_all and any(
        can_mutate(test.path)
        for test in (*view.new_tests, *(t.old for e in context.protected for t in e.tests))
    )
    todo = backends.plan(context, lines)
    parts = len(todo.shares) + bool(mutants or tests_changed)
    own, credits, hurried = Verdicts(), None, False
    if mutants or tests_changed:
        try:
            own, credits, hurried = _in_python(context, mutants, baselines, tests_changed, parts, result)
        except CannotCheck as error:
            result.doubts.append(str(error))
    verdicts, refusals = backends.judge(context, todo, parts, with_baseline=baselines)
    hurried |= len(verdicts.judged) < len(verdicts.mutants)
    verdicts.add(own)
    gaps = list(verdicts.gaps)
    for refusal in refusals:
        # Where a baseline was set, its files must not slip by beside others that were judged.
        holds_back = refusal.over_limit or not baselines.keys().isdisjoint(refusal.paths)
        result.required |= holds_back
        (result.doubts if holds_back or not verdicts.judged else gaps).append(refusal.reason)
    if verdicts.mutants or credits is not None:
        result.mutation = info = _info(verdicts.mutants, verdicts.judged, baselines, credits or [])
        result.findings += findings.survivors(view, verdicts.judged)
        _compare_with_baselines(context, verdicts, baselines, result)
        if info.left_out:
            # A sample that got no time holds nothing back, unless mutation is all that was asked for.
            says_nothing = not verdicts.judged and (not hurried or context.options.checks == ("mutation",))
            (result.doubts if says_nothing else gaps).append(_left_out(info, hurried))
    elif gaps and not result.doubts:
        result.doubts, gaps = gaps, []
    else:
        result.skipped = "there is no changed line with a fault to put into it"
    result.not_checked += [NotChecked(check="mutation", path=None, reason=reason) for reason in gaps]
    return result.finish(Certainty.SHOWN)


def _compare_with_baselines(
    context: Context, verdicts: Verdicts, baselines: Mapping[str, Entry], result: ResultDraft
) -> None:
    """The sample is left aside, since its size depends on the time. Whole files are compared whole."""
    compared = verdicts.mutants if context.options.mutate_all else verdicts.compared
    judged = {mutant: verdicts.judged[mutant] for mutant in compared if mutant in verdicts.judged}
    modules = [module for module in module_scores(compared, judged, baselines) if module.path in baselines]
    result.findings += findings.drops(modules, judged, context.config.strict)
    if unfinished := [module.path for module in modules if module.left_out]:
        result.doubts.append(f"some mutants that compare {some(unfinished)} with the baseline got no verdict")


def _left_out(info: MutationInfo, hurried: bool) -> str:
    where = some(module.path for module in info.modules if module.left_out)
    total = count(info.left_out + len(info.mutants), "mutant")
    why = " in the time allowed; --budget gives more" if hurried else ": the tests do not pass steadily"
    return f"{info.left_out:,} of {total} in {where} got no verdict{why}"


def _is_wanted(context: Context, path: str) -> bool:
    return any(inside(path, place) for place in context.options.mutate_paths or ("",))


def _wanted(context: Context, result: ResultDraft) -> list[Mutant]:
    view = context.view
    changed = {edit.path: edit.added_lines for edit in view.source_edits if _is_wanted(context, edit.path)}
    lines = dict.fromkeys(context.whole_files) if context.options.mutate_all else changed
    mutants = [mutant for path in lines for mutant in mutants_of(view, path, lines[path])]
    result.doubts += [
        f"{p} cannot be read: {view.unreadable[Side.HEAD, p]}"
        for p in lines
        if (Side.HEAD, p) in view.unreadable
    ]
    return mutants


def _baselines(view: ChangeView, paths: set[str]) -> dict[str, Entry]:
    """Each module's entry in the nearest trusted baseline file, under the name that it had at base."""
    old_paths = view.old_paths
    files = {
        posixpath.join(folder, BASELINE_FILE)
        for path in paths
        for folder in ancestors(old_paths.get(path, path))
    }
    entries: dict[str, Entry] = {}
    for file in sorted(files, key=len):
        entries |= read_baseline(file, view.change.trusted.get(file))
    return {path: entries[old] for path in paths if (old := old_paths.get(path, path)) in entries}


def _in_python(
    context: Context,
    mutants: list[Mutant],
    with_baseline: Collection[str],
    tests_changed: bool,
    parts: int,
    result: ResultDraft,
) -> tuple[Verdicts, list[TestStrength], bool]:
    """Also what the new tests caught, and whether time ran short."""
    for red in filter(None, [require_green(project) for project in context.projects]):
        # Without the suite check, nobody has shown that they were red before the change.
        if "suite" in context.options.checks:
            result.not_checked.append(NotChecked(check="mutation", path=None, reason=red))
        else:
            result.doubts.append(red)
    strengths = [Strength(context, p, result) for p in context.projects if p.runner.traces and tests_changed]
    suite_seconds = sum(project.head.seconds for project in context.projects)
    budget = Budget(context, suite_seconds, parts=parts)
    share = _LINES_SHARE if any(strength.new_tests for strength in strengths) else 1.0
    compared = compared_with_baseline(context, mutants, with_baseline)
    first = deciding(context, mutants, compared)
    judged = score(context, mutants, budget, share, deciding=first) if mutants else {}
    spent = budget.left(share / 2) < 0
    credits = [credit for strength in strengths for credit in strength.credit_new_tests(budget)]
    for strength in strengths:
        strength.compare_rewrites()
    return Verdicts(mutants, judged, compared=compared), credits, spent


def module_scores(
    mutants: Sequence[Mutant], judged: Mapping[Mutant, Judgement], baselines: Mapping[str, Entry]
) -> list[ModuleScore]:
    statuses = Counter((m.path, judged[m].status if m in judged else None) for m in mutants)
    return [
        ModuleScore(
            path=path,
            caught=sum(statuses[path, status] for status in MutantStatus if status.caught),
            total=sum(
                statuses[path, status] for status in MutantStatus if status is not MutantStatus.INVALID
            ),
            left_out=statuses[path, None],
            baseline=baselines[path].score if path in baselines else None,
        )
        for path in sorted({mutant.path for mutant in mutants})
    ]


def _info(
    mutants: Sequence[Mutant],
    judged: Mapping[Mutant, Judgement],
    baselines: Mapping[str, Entry],
    credits: list[TestStrength],
) -> MutationInfo:
    modules = module_scores(mutants, judged, baselines)
    total = sum(module.total for module in modules)
    return MutationInfo(
        score=sum(module.caught for module in modules) / total if total else None,
        mutants=[
            MutantInfo(
                path=mutant.path,
                line=mutant.line,
                column=mutant.column,
                end_line=mutant.end_line,
                end_column=mutant.end_column,
                operator=mutant.operator,
                original=mutant.original,
                replacement=mutant.replacement,
                status=judged[mutant].status,
                tests=list(judged[mutant].tests),
            )
            for mutant in sorted(judged, key=lambda m: (m.path, m.line, m.column, m.operator, m.replacement))
        ],
        left_out=len(mutants) - len(judged),
        modules=modules,
        new_tests=credits,
    )
