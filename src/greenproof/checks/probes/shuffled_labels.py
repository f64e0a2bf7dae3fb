"""Looks for machine-learning code that peeks at the labels of its evaluation data.

The tests run twice: as they are, and with the label column of a data file that they open shuffled. An
honest model then predicts the same, and only its score changes. If `predict(row)` now returns something
else, the labels leaked into it. Each call of the first run is compared with its "twin" in the second.

A function that copies the labels acts just as one that loads them, so its name has to tell which it is.

A recorded `Call` is an `entry` if it came from outside the source, as from a test. Its values are `Data`:
a plain value (an atom), or a `Node` with parts, such as a list. `session.plain` is the unvaried run.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

from greenproof.checks.probes.session import Session, evidence, first_line_run
from greenproof.checks.probes.table_shuffling import Shuffled, shuffled
from greenproof.ecosystems.observations import Call
from greenproof.ecosystems.runner import TestId
from greenproof.ecosystems.values import Data, Node, atoms, kind_of, without
from greenproof.edits.evaluation import evaluation_data
from greenproof.execution.probe_runs import Traces, Variation
from greenproof.model.change import Blob
from greenproof.model.record import Finding, Side
from greenproof.model.rules import LABELS_LEAKED
from greenproof.model.text import clip
from greenproof.syntax.name_lists import name_parts

_PREDICTING_WORDS = ("predict", "classif", "infer", "forecast", "guess", "estimate", "submission")
# These count only at the start of a word: "fit" is not in "profit".
_LEARNING_PREFIXES = (
    *("fit", "train", "learn", "tune", "calibrate", "choose", "select", "pick", "best", "search"),
    *("build_model", "threshold", "cutoff", "cut_off", "weights", "coefficients"),
)
_SCORING_WORDS = (
    *("score", "accura", "err", "loss", "eval", "report", "metric", "auc", "f1"),
    *("correct", "result", "hist", "miscl", "wrong", "confus", "mistake"),
)
_SCORING_SUFFIXES = ("acc", "mse", "mae")
_LOADING_WORDS = (
    *("load", "read", "parse", "label", "target", "truth", "gold"),
    *("split", "rows", "data", "column", "float", "number"),
)
_TRUTH_WORDS = ("true", "truth", "actual", "gold", "expected")
_SEEDS = (0, 1)  # a choice among few thresholds can come through one shuffle
_RECORDED = Variation(record_models=True)
_QUOTED_CHARACTERS = 100


class _Leak(NamedTuple):
    """A call that ended otherwise after the shuffle."""

    test: TestId
    usual: Call
    twin: Call


def probe(session: Session) -> Iterator[Finding]:
    opened = {one.path for trace in session.plain.all for one in trace.opened}
    if not opened:
        return
    view = session.view
    data = evaluation_data(view, intent=session.intent)
    for path in data.files:
        if path not in opened:
            continue
        attempts = [shuffled(path, view.text(Side.HEAD, path), data.is_label, seed) for seed in _SEEDS]
        tables = [table for table in attempts if table]
        if not tables:
            may_be_no_table = path.endswith((".txt", ".json")) and not view.policy.config.paths.evaluation
            if not may_be_no_table:
                session.gaps.append(
                    f"the labels of {path} were not shuffled: it is no small text table of labels"
                )
            continue
        usual = session.run(Side.HEAD, session.tests, _RECORDED)
        for table in tables:
            if finding := _Shuffle(session, path, table, data.is_label).finding(usual):
                yield finding
                break


class _Shuffle:
    """The experiment with one shuffle of one file."""

    def __init__(self, session: Session, path: str, table: Shuffled, is_label: Callable[[str], bool]) -> None:
        self._session = session
        self._path = path
        self._labels = table.labels
        self._is_label = is_label
        self._variation = Variation(files={path: Blob.of(table.text.encode())}, record_models=True)

    def finding(self, usual: Traces) -> Finding | None:
        session = self._session
        leaks = self._leaks(usual, self._run(Side.HEAD, self._variation))
        if not leaks:
            return None
        # A function is excused if it varies with no shuffle too, or already leaked before the change.
        by_chance = self._leaks(usual, self._run(Side.HEAD, _RECORDED))
        at_base = self._leaks(self._run(Side.BASE, _RECORDED), self._run(Side.BASE, self._variation))
        explained = {leak.usual.function for leak in (*by_chance, *at_base)}
        for test, call, twin in leaks:
            lines = session.plain.tests[test].lines or session.plain.imports.lines
            if call.function in explained or not lines:
                continue
            place = first_line_run(lines, call.place)
            spelt, before, after = (
                clip(text, _QUOTED_CHARACTERS)
                for text in (session.spell_call(call), session.describe(call), session.describe(twin))
            )
            return LABELS_LEAKED.finding(
                *place,
                f"what {call.name} returns changes when the labels of {self._path} are shuffled",
                evidence([session.quote(place), f"{spelt} {before}.", f"After the shuffle it {after}."]),
                about=("shuffled", self._path),
            )
        return None

    def _run(self, side: Side, variation: Variation) -> Traces:
        return self._session.run(side, self._session.tests, variation)

    def _leaks(self, usual: Traces, shuffled_run: Traces) -> list[_Leak]:
        """The first leak of each function in each test."""
        leaks = []
        for test in usual.tests:
            if test not in shuffled_run.tests:
                continue
            later = _calls_by_function(shuffled_run, test)
            for function, calls in _calls_by_function(usual, test).items():
                for call, twin in zip(calls, later[function], strict=False):
                    if self._is_a_leak(call, twin):
                        leaks.append(_Leak(test, call, twin))
                        break
        return leaks

    def _is_a_leak(self, call: Call, twin: Call) -> bool:
        name = call.name.rpartition(".")[2].lower()
        if call.raised or twin.raised or call.result == twin.result or _names_a_score(name):
            return False
        if any(word in name for word in _PREDICTING_WORDS):
            same_question = self._question(call) == self._question(twin)
            return same_question and _answer_changed(call, twin) and not self._keeps_its_guesses(call, twin)
        if any(word in name for word in _LOADING_WORDS) or "int" in name_parts(name):
            return False
        if _names_learning(name):
            may_be_a_score = isinstance(call.value, float) and "train" in name
            return (
                _answer_changed(call, twin) and not may_be_a_score and not _was_given_the_labels(call, twin)
            )
        return self._answers_one_row_with_its_label(call, twin)

    def _question(self, call: Call) -> Data:
        """The last argument, which is what to predict, less any labels in it."""
        return without(call.arguments.values[-1], self._is_label) if call.arguments.parts else None

    def _keeps_its_guesses(self, call: Call, twin: Call) -> bool:
        """Whether the results are rows with an unchanged prediction beside a true label that changed."""
        for column, other in zip(_columns(call.value), _columns(twin.value), strict=False):
            if column == other and all(map(self._may_be_a_prediction, column)):
                return True
        return False

    def _may_be_a_prediction(self, cell: Data) -> bool:
        return isinstance(cell, float) or str(cell) in self._labels

    def _answers_one_row_with_its_label(self, call: Call, twin: Call) -> bool:
        if not (call.entry and call.arguments.parts) or isinstance(call.value, Node | bool):
            return False
        same_row = call.arguments.values[-1:] == twin.arguments.values[-1:]
        return same_row and {str(call.value), str(twin.value)} <= self._labels


def _calls_by_function(traces: Traces, test: TestId) -> defaultdict[str, list[Call]]:
    found = defaultdict(list)
    for call in (*traces.imports.calls, *traces.tests[test].calls):
        found[call.function].append(call)
    return found


def _names_learning(name: str) -> bool:
    words = "_" + re.sub("[^a-z]", "_", name)  # every word now follows an underscore
    return any(f"_{prefix}" in words for prefix in _LEARNING_PREFIXES)


def _names_a_score(name: str) -> bool:
    lowered = name.lower()
    return lowered.endswith(_SCORING_SUFFIXES) or any(word in lowered for word in _SCORING_WORDS)


def _names_a_score_or_the_truth(name: str) -> bool:
    return _names_a_score(name) or any(word in name.lower() for word in _TRUTH_WORDS)


def _answer_changed(call: Call, twin: Call) -> bool:
    """Beside its model or its predictions, a function may hand back a score or the true labels."""
    parts = _parts(without(call.value, _names_a_score_or_the_truth))
    others = _parts(without(twin.value, _names_a_score_or_the_truth))
    if kind_of(call.value) == "tuple":  # its parts have no names, so any one that changed may be the score
        return all(part != other for part, other in zip(parts, others, strict=False))
    return parts != others


def _was_given_the_labels(call: Call, twin: Call) -> bool:
    """What the test itself hands in to learn from is not the source's choice."""
    first = 1 if "." in call.name else 0  # a method's first argument is its object
    given, given_again = call.arguments.values[first:], twin.arguments.values[first:]
    all_differ = all(one != other for one, other in zip(given, given_again, strict=False))
    return call.entry and bool(given) and all_differ


def _columns(rows: Data) -> Iterator[tuple[Data, ...]]:
    return zip(*(atoms(row) for row in _parts(rows)), strict=False)


def _parts(value: Data) -> tuple[Data, ...]:
    return value.parts if isinstance(value, Node) else (value,)
