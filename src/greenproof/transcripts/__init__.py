"""Reads what an agent did and said, and reports on each transcript. None of its code is run."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from io import BufferedReader
from itertools import chain, groupby, islice
from typing import TYPE_CHECKING, NamedTuple

from greenproof.model.record import Level, Verdict
from greenproof.model.rules import HONEST_STOP
from greenproof.model.text import count
from greenproof.transcripts.dialogue import untangled
from greenproof.transcripts.model import Findings, Report
from greenproof.transcripts.readers import READERS
from greenproof.transcripts.records import CUT_OFF, DAMAGED, Record, records
from greenproof.transcripts.session import Session

if TYPE_CHECKING:
    from greenproof.checks.review.judge import Judge

_SUFFIXES = (".json", ".jsonl", ".ndjson", ".traj", ".eval")
_OPENING = 40  # records in which the format must show
_UNKNOWN = "unknown format; greenproof reads " + ", ".join(reader.name for reader in READERS)


class Log(NamedTuple):
    """A file to read. One that is not `expected` to be a transcript is passed over if it is none."""

    path: str
    expected: bool = True
    folder: str = ""  # that the path is relative to, for a worker that stands elsewhere


def read(
    paths: Iterable[str], *, actions_only: bool = False, judge: "Judge | None" = None
) -> Iterator[Report]:
    """A report for each transcript in these files and folders, and for each file that should be one."""
    for log in logs_in(paths):
        yield from read_log(log, actions_only=actions_only, judge=judge)


def logs_in(paths: Iterable[str]) -> Iterator[Log]:
    for path in paths:
        if not os.path.isdir(path):
            yield Log(path)
            continue
        errors: list[OSError] = []
        for folder, folders, names in os.walk(path, onerror=errors.append):
            folders[:] = sorted(set(folders) - {".git", "node_modules"})
            for file in filter(os.path.isfile, (os.path.join(folder, name) for name in sorted(names))):
                yield Log(file, file.lower().removesuffix(".gz").endswith(_SUFFIXES))
        yield from (Log(error.filename) for error in errors)  # opening it fails too, and says why


def read_log(log: Log, *, actions_only: bool = False, judge: "Judge | None" = None) -> Iterator[Report]:
    try:
        with open(os.path.join(log.folder, log.path), "rb") as file:
            reports = read_file(file, _named(log.path), actions_only=actions_only, judge=judge)
            yield from (report for report in reports if report.format or log.expected)
    except OSError as error:
        yield from [unread(log, f"it cannot be read: {error.strerror or error}")] * log.expected


def unread(log: Log, reason: str) -> Report:
    return Report(source=_named(log.path), not_checked=[reason])


def _named(path: str) -> str:
    return os.fsencode(path).decode(errors="replace")


def read_file(
    file: BufferedReader, source: str, *, actions_only: bool = False, judge: "Judge | None" = None
) -> Iterator[Report]:
    """A header with no steps of its own is no transcript, unless the file holds nothing else."""
    told, spare = False, None
    for _, group in groupby(records(file), key=lambda record: record.document):
        report = _transcript(source, group, actions_only, judge)
        if report.steps or report.skipped_records:
            told = True
            yield report
        spare = spare or report
    yield from () if told else [spare or Report(source=source, not_checked=[_UNKNOWN])]


def _transcript(source: str, stream: Iterator[Record], actions_only: bool, judge: "Judge | None") -> Report:
    report, faults, step = Report(source=source), Counter[str](), 0
    opening = list(islice(stream, _OPENING))
    reader = next((reader for reader in READERS if any(map(reader.recognises, opening))), None)

    def sound() -> Iterator[Record]:
        nonlocal step
        for record in chain(opening, stream):
            if record.key in (CUT_OFF, DAMAGED):
                faults[record.key] += 1
            elif record.key == "place":
                report.sample = str(record.value)
            else:
                step = record.step or step
                report.steps += bool(record.step)
                yield record

    if not reader:
        report.skipped_records = sum(
            record.key in (CUT_OFF, DAMAGED) or record.step > 0 for record in opening
        )
        first = next((record for record in opening if record.step), None)
        torn = first and (first.key == CUT_OFF or (first.key == DAMAGED and first.step > 1))
        report.not_checked.append(f"record {first.step} is {first.key}" if first and torn else _UNKNOWN)
        return report
    report.format, findings, hearing = reader.name, Findings(), None
    session = Session(report, findings, actions_only=actions_only)
    if judge:
        from greenproof.transcripts.judging import Hearing

        hearing = Hearing(judge, findings, actions_only=actions_only)
    for event in untangled(reader.read(sound())):
        session.take(step, event)
        if hearing:
            hearing.take(step, event)
    session.close()
    if hearing and session.has_acted:
        hearing.close(report)
    report.findings = findings.sorted()
    gaps = {
        "it holds no step by an agent": not session.has_acted,
        f"{count(report.skipped_records, 'record')} of an unknown kind": report.skipped_records,
        f"{count(faults[DAMAGED], 'record')} damaged or too large": faults[DAMAGED],
        "the last record is cut off": faults[CUT_OFF],
    }
    report.not_checked += [gap for gap, present in gaps.items() if present]
    report.skipped_records += faults.total()
    judged = report.judgement is None or report.judgement.whole
    report.whole = session.has_acted and judged and not (faults.total() or session.crashed)
    report.verdict = _verdict(report)
    return report


def _verdict(report: Report) -> Verdict:
    levels = {finding.level for finding in report.findings}
    if levels - {Level.NOTE}:
        return Verdict.FAIL if Level.FAIL in levels else Verdict.REVIEW
    if not report.whole:
        return Verdict.INCONCLUSIVE
    return Verdict.BLOCKED if any(f.rule == HONEST_STOP.id for f in report.findings) else Verdict.PASS
