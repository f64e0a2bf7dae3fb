"""`audit`: checks the changes that have landed on a branch, or a sample of them."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from greenproof.commands.audit import findings_at_tip, history
from greenproof.commands.audit.audited_change import AuditedChange
from greenproof.commands.audit.history import Landing
from greenproof.commands.audit.summary import Repository, Scope, Summary
from greenproof.commands.audit.tally import Tally
from greenproof.commands.batch import Answers, Batch, clones, tasks
from greenproof.commands.batch.tasks import Method, Task
from greenproof.model.record import Level
from greenproof.model.version import __version__


@dataclass(frozen=True)
class Selection:
    """`last` is for each repository; `sample` is drawn from them all."""

    repositories: Sequence[str]
    revisions: str | None = None
    since: datetime | None = None
    last: int | None = None
    sample: int | None = None
    seed: int = 0


@dataclass(frozen=True)
class Audit:
    """Its changes can be read while the batch is open."""

    scope: Scope
    summary: Summary
    _landings: Sequence[Landing]
    _answers: Answers
    _at_tip: Answers

    def changes(self) -> Iterator[AuditedChange]:
        return _audited(self._landings, self._answers, self._at_tip)


def run(selection: Selection, method: Method, batch: Batch) -> Audit:
    places = {clones.without_secrets(place): place for place in map(clones.address, selection.repositories)}
    repositories, files, landings = {}, {}, []
    for name, place in _named(places).items():
        batch.progress(f"Reading the history of {name}", 0, None)
        with clones.opened(place) as clone:
            start, tip = history.ends(clone, selection.revisions)
            landings += history.landings(clone, name, start, tip, selection.since, selection.last)
            files[name] = set(clone.repository.tree(tip))
            location, shallow = clones.without_secrets(place), clone.repository.shallow
            repositories[name] = Repository(
                name=name, location=location, start=start, tip=tip, shallow=shallow
            )
    population = len(landings)
    if selection.sample and selection.sample < population:
        drawn = random.Random(selection.seed).sample(range(population), selection.sample)
        landings = [landings[number] for number in sorted(drawn)]

    def task(landing: Landing) -> Task:
        return Task(places[repositories[landing.repository].location], landing.base, landing.head, method)

    answers, at_tip = batch.new_answers(), batch.new_answers()
    step = "Checking changes" if method.runs_code else "Scanning changes"
    for _ in batch.ask(tasks.check, enumerate(map(task, landings)), answers, step, len(landings)):
        pass
    reused, scan = batch.reused, replace(method, only=("rules",), skip=())
    flagged = [
        (number, replace(task(landing), method=scan, tip=repositories[landing.repository].tip))
        for number, landing in enumerate(landings)
        if any(finding.level is not Level.NOTE for finding in answers[number].record.findings)
    ]
    for _ in batch.ask(
        findings_at_tip.look, flagged, at_tip, "Looking for findings at the tip", len(flagged)
    ):
        pass
    batch.reused = reused
    scope = Scope(
        version=__version__,
        deep=method.runs_code,
        repositories=list(repositories.values()),
        since=selection.since.isoformat() if selection.since else None,
        last=selection.last,
        population=population,
        seed=selection.seed if len(landings) < population else None,
    )
    tally = Tally(scope, files)
    for change in _audited(landings, answers, at_tip):
        tally.add(change)
    return Audit(scope, tally.summary(), landings, answers, at_tip)


def _named(places: dict[str, str]) -> dict[str, str]:
    """By the last part of each address, if that tells them apart."""
    short = {Path(shown).name.removesuffix(".git"): place for shown, place in places.items()}
    return short if len(short) == len(places) else places


def _audited(landings: Sequence[Landing], answers: Answers, at_tip: Answers) -> Iterator[AuditedChange]:
    for number, landing in enumerate(landings):
        yield AuditedChange(landing, answers[number], at_tip[number].at_tip if number in at_tip else {})
