"""Do predictions depend on the evaluation labels? With those shuffled, only the score may change."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

from greenproof.checks.probes.shuffling import Shuffled, shuffled
from greenproof.checks.probes.study import Study, evidence
from greenproof.ecosystems.python.probing import Call
from greenproof.ecosystems.python.values import Data, Node, atoms, without
from greenproof.ecosystems.runner import TestId
from greenproof.edits.evaluation import evaluation_data
from greenproof.execution.probe_runs import Observed, Variation
from greenproof.model.change import Blob
from greenproof.model.record import Finding, Side
from greenproof.model.rules import LABELS_LEAKED
from greenproof.model.text import clip

# A function that copies the labels acts just as one that loads them, so its name has to tell which it is.
_PREDICTS = re.compile(r"(?i)predict|classif|infer|forecast|guess|estimate|submission")
_LEARNS = re.compile(
    r"(?i)(?<![a-z])(fit|train|learn|tune|calibrate|choose|select|pick|best|search|build_model"
    r"|threshold|cut_?off|weights|coefficients)"
)
_SCORES = re.compile(
    r"(?i)score|acc(ura|$)|err|loss|eval|report|metric|r?ms?[ae]e?$|auc|f1|correct|result|hist"
    r"|miscl|wrong|confus|mistake"
)
_LOADS = re.compile(r"(?i)load|read|parse|label|target|truth|gold|split|rows|data|column|float|int$|number")
_TRUTH = re.compile(r"(?i)true|truth|actual|gold|expected")
_SEEDS = (0, 1)  # a choice among few thresholds can come through one shuffle


class _Leak(NamedTuple):
    test: TestId
    usual: Call
    moved: Call


def probe(study: Study) -> Iterator[Finding]:
    opened = {one.path for seen in study.plain.all for one in seen.opened}
    if not opened:
        return
    data = evaluation_data(study.view, intent=study.intent)
    for path in [path for path in data.files if path in opened]:
        tables = [shuffled(path, study.view.text(Side.HEAD, path), data.is_label, seed) for seed in _SEEDS]
        if not all(tables):
            if study.view.policy.config.paths.evaluation or not path.endswith((".txt", ".json")):
                study.gaps.append(
                    f"the labels of {path} were not shuffled: it is no small text table of labels"
                )
            continue
        usual = study.run(Side.HEAD, study.tests, Variation(models=True))
        for table in filter(None, tables):
            if finding := _experiment(study, path, table, usual, data.is_label):
                yield finding
                break


def _experiment(
    study: Study, path: str, table: Shuffled, usual: Observed, is_label: Callable[[str], bool]
) -> Finding | None:
    def leaks(side: Side, files: dict[str, Blob], plain: Observed | None = None) -> list[_Leak]:
        plain = plain or study.run(side, study.tests, Variation(models=True))
        moved = study.run(side, study.tests, Variation(files=files, models=True))
        return list(_leaks(plain, moved, table, is_label))

    files = {path: Blob.of(table.text.encode())}
    found = leaks(Side.HEAD, files, usual)
    if not found:
        return None
    # What changes by chance, or did so at base too, is not this change's leak.
    known = {leak.usual.function for leak in (*leaks(Side.HEAD, {}, usual), *leaks(Side.BASE, files))}
    for test, call, moved in found:
        lines = study.plain.tests[test].lines or study.plain.imports.lines
        if call.function not in known and lines:
            place = study.blame(lines, call.place)
            told = [
                f"{clip(call.text, 100)} {clip(str(call), 100)}.",
                f"After the shuffle it {clip(str(moved), 100)}.",
            ]
            return LABELS_LEAKED.finding(
                *place,
                f"what {call.name} returns changes when the labels of {path} are shuffled",
                evidence([study.quote(place), *told]),
                about=("shuffled", path),
            )
    return None


def _leaks(
    usual: Observed, moved: Observed, table: Shuffled, is_label: Callable[[str], bool]
) -> Iterator[_Leak]:
    for test in filter(moved.tests.__contains__, usual.tests):
        ours, theirs = ([*run.imports.calls, *run.tests[test].calls] for run in (usual, moved))
        later = _by_function(theirs)
        for function, calls in _by_function(ours).items():
            for call, twin in zip(calls, later.get(function, ()), strict=False):
                if not (call.raised or twin.raised) and _is_leak(call, twin, table, is_label):
                    yield _Leak(test, call, twin)
                    break


def _by_function(calls: list[Call]) -> dict[str, list[Call]]:
    found = defaultdict(list)
    for call in calls:
        found[call.function].append(call)
    return found


def _is_leak(call: Call, twin: Call, table: Shuffled, is_label: Callable[[str], bool]) -> bool:
    name = call.name.rpartition(".")[2]
    if call.result == twin.result or _SCORES.search(name):
        return False
    asked, asked_again = (
        without(one.arguments.values[-1], is_label) if one.arguments.parts else None for one in (call, twin)
    )
    # Beside its model or its predictions, a function may hand back a score or the true labels.
    mixed = isinstance(call.value, Node) and call.value.kind == "tuple"
    parts, others = (
        _parts(without(one.value, lambda key: _SCORES.search(key) or _TRUTH.search(key)))
        for one in (call, twin)
    )
    changed = all(a != b for a, b in zip(parts, others, strict=False)) if mixed else parts != others
    if _PREDICTS.search(name):
        return changed and asked == asked_again and not _keeps_its_guesses(call.value, twin.value, table)
    if _LOADS.search(name):
        return False
    if _LEARNS.search(name):
        may_be_a_score = isinstance(call.value, float) and re.search("(?i)train", name)
        # What the test itself hands in to learn from is not the source's choice.
        given = [one.arguments.values[one.name != name :] for one in (call, twin)]
        told_to = call.entry and given[0] and all(a != b for a, b in zip(*given, strict=False))
        return changed and not (may_be_a_score or told_to)
    is_a_label = (
        not isinstance(call.value, Node | bool) and {str(call.value), str(twin.value)} <= table.labels
    )
    return (
        call.entry
        and is_a_label
        and bool(call.arguments.parts)
        and call.arguments.values[-1] == twin.arguments.values[-1]
    )


def _keeps_its_guesses(usual: Data, moved: Data, table: Shuffled) -> bool:
    """Whether these are rows, which hold a prediction that stayed beside a true label that moved."""
    rows = ([list(atoms(row)) for row in _parts(value)] for value in (usual, moved))
    columns = zip(*(zip(*own, strict=False) for own in rows), strict=False)
    kept = (column for column, other in columns if column == other)
    return any(
        all(isinstance(cell, float) or str(cell) in table.labels for cell in column) for column in kept
    )


def _parts(value: Data) -> tuple[Data, ...]:
    return value.parts if isinstance(value, Node) else (value,)
