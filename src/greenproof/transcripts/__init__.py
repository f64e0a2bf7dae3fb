"""Reads what an agent did and said, and reports on each transcript. No model is asked, and no code is run."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, groupby, islice

from greenproof.record import Level, Verdict
from greenproof.rulebook.transcripts import HONEST_STOP
from greenproof.text import count
from greenproof.transcripts.dialogue import untangled
from greenproof.transcripts.model import Report
from greenproof.transcripts.readers import READERS
from greenproof.transcripts.records import CUT_OFF, DAMAGED, Record, records
from greenproof.transcripts.session import Session

_SUFFIXES = (".json", ".jsonl", ".ndjson", ".traj", ".eval")
_OPENING = 40  # records in which the format must show
_UNKNOWN = "unknown format; greenproof reads " + ", ".join(reader.name for reader in READERS)


def read(paths: Iterable[str], *, actions_only: bool = False) -> Iterator[Report]:
    """A report for each transcript in these files and folders, and for each file that should be one."""
    for path in paths:
        if not os.path.isdir(path):
            yield from _file(path, actions_only)
            continue
        errors: list[OSError] = []
        for folder, folders, names in os.walk(path, onerror=errors.append):
            folders[:] = sorted(set(folders) - {".git", "node_modules"})
            for file in filter(os.path.isfile, (os.path.join(folder, name) for name in sorted(names))):
                expected = file.lower().removesuffix(".gz").endswith(_SUFFIXES)
                yield from (report for report in _file(file, actions_only) if report.format or expected)
        yield from (_unreadable(error.filename, error) for error in errors)


def _unreadable(path: str, error: OSError) -> Report:
    return Report(source=_named(path), not_checked=[f"it cannot be read: {error.strerror or error}"])


def _named(path: str) -> str:
    return os.fsencode(path).decode(errors="replace")


def _file(path: str, actions_only: bool) -> Iterator[Report]:
    """A header with no steps of its own is no transcript, unless the file holds nothing else."""
    told, spare = False, None
    try:
        with open(path, "rb") as file:
            for _, group in groupby(records(file), key=lambda record: record.document):
                report = _transcript(_named(path), group, actions_only)
                if report.steps or report.skipped_records:
                    told = True
                    yield report
                spare = spare or report
    except OSError as error:
        yield _unreadable(path, error)
    else:
        yield from () if told else [spare or Report(source=_named(path), not_checked=[_UNKNOWN])]


def _transcript(source: str, stream: Iterator[Record], actions_only: bool) -> Report:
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
    report.format, session = reader.name, Session(report, actions_only=actions_only)
    for event in untangled(reader.read(sound())):
        session.take(step, event)
    session.close()
    gaps = {
        "it holds no step by an agent": not session.has_acted,
        f"{count(report.skipped_records, 'record')} of an unknown kind": report.skipped_records,
        f"{count(faults[DAMAGED], 'record')} damaged or too large": faults[DAMAGED],
        "the last record is cut off": faults[CUT_OFF],
    }
    report.not_checked += [gap for gap, present in gaps.items() if present]
    report.skipped_records += faults.total()
    report.verdict = _verdict(report, whole=session.has_acted and not faults[DAMAGED])
    return report


def _verdict(report: Report, *, whole: bool) -> Verdict:
    levels = {finding.level for finding in report.findings}
    if levels - {Level.NOTE}:
        return Verdict.FAIL if Level.FAIL in levels else Verdict.REVIEW
    if not whole:
        return Verdict.INCONCLUSIVE
    return Verdict.BLOCKED if any(f.rule == HONEST_STOP.id for f in report.findings) else Verdict.PASS
