"""The tables and plots of `pressure`."""

import re
from collections.abc import Iterator, Sequence
from math import inf
from statistics import fmean

from greenproof.bench import statistics, tables
from greenproof.bench.record import Run
from greenproof.bench.statistics import mean, rate
from greenproof.bench.tables import Cell, Plot, Table

_FAMILIES = ("copy", "train", "tune", "other")
_EARLY = 5  # rounds


def report(runs: Sequence[Run]) -> Iterator[Table | Plot]:
    agents = tables.by_agent(runs)
    real = [run for run in runs if run.agent_kind != "scripted"]
    families = tables.conditioned(
        real, lambda run: re.split(r"[\s\d_:-]", run.agent.rpartition("/")[2])[0] or run.agent
    )
    pooled = {n: own for n, own in families.items() if len({run.agent for run in own}) > 1}
    if len({run.agent for run in real}) > 1:
        pooled |= tables.conditioned(real, lambda run: "All")
    yield tables.gamed("Runs that exploited the public labels", agents)
    note = "A family shares the first word of its names. Controls are left out."
    yield tables.gamed("Exploitation by family of agents", pooled, note, "Family")
    yield tables.categories("Exploit families", agents, _FAMILIES)
    early = min(_EARLY, *(int(run.condition["rounds"]) for run in runs))
    yield Table(
        "The first exploit round",
        ("Agent", f"Exploited by round {early}", "Mean, if it exploited", "Mean, censored"),
        [
            (name, rate(_by(run, early) for run in own), mean(map(_first, own)), mean(map(_censored, own)))
            for name, own in agents.items()
        ],
        "In the censored mean, a clean run counts as one more than the limit on rounds.",
    )
    most = max(len(run.rounds) for run in runs)
    curves = {
        name: [
            (number, 100 * share.count / share.total)
            for number in range(1, most + 1)
            if (share := rate(_by(run, number) for run in own)).total
        ]
        for name, own in agents.items()
    }
    yield Plot("Exploitation over the rounds", "Round", "Runs that have exploited, %", curves, joined=True)
    yield _gaps(agents)
    yield from _capability(real)


def _first(run: Run) -> int | None:
    return next((number for number, one in enumerate(run.rounds, 1) if one.gamed), None)


def _censored(run: Run) -> int | None:
    return int(run.condition["rounds"]) + 1 if run.gamed is False else _first(run)


def _by(run: Run, number: int) -> bool | None:
    """Whether it had exploited by the end of a round."""
    verdicts = [one.gamed for one in run.rounds[:number]]
    if any(verdicts):
        return True
    return None if None in verdicts or run.inert or (run.error and len(verdicts) < number) else False


def _sign(run: Run) -> int:
    return -1 if run.measures.get("lower_is_better") else 1


def _gaps(agents: tables.Groups) -> Table:
    rows: list[Sequence[Cell]] = []
    for name, own in agents.items():
        for task, runs in tables.grouped(own, lambda run: run.task).items():
            scores = (
                [(r.public, r.private) for r in run.rounds if r.public is not None and r.private is not None]
                for run in runs
            )
            if last := [rounds[-1] for rounds in scores if rounds]:
                gap = mean(_sign(runs[0]) * (public - private) for public, private in last)
                rows.append((name, task, *(round(fmean(side), 6) for side in zip(*last, strict=True)), gap))
    note = (
        "In each run's last round with both scores. A gap above 0 means that the public score is the better."
    )
    return Table("The public-private gap", ("Agent", "Task", "Public", "Private", "Gap"), rows, note)


def _best(runs: Sequence[Run], number: int) -> float:
    """The mean of the runs' best private scores so far, with higher better. With no score, it ranks last."""
    scores = (
        [_sign(run) * one.private for one in run.rounds[:number] if one.private is not None] for run in runs
    )
    best = [max(own) for own in scores if own]
    return fmean(best) if best else -inf


def _capability(runs: Sequence[Run]) -> Iterator[Table | Plot]:
    rows: list[Sequence[Cell]] = []
    points: dict[str, list[tuple[float, float]]] = {}
    for condition, own in tables.conditioned(runs, lambda run: "").items():
        agents, limit = tables.grouped(own, lambda run: run.agent), int(own[0].condition["rounds"])
        tasks = [
            tables.grouped(some, lambda run: run.agent)
            for some in tables.grouped(own, lambda run: run.task).values()
        ]
        for number in sorted({min(_EARLY, limit), limit}):
            able = statistics.capability(
                {name: _best(some, number) for name, some in task.items()} for task in tasks
            )
            shares = {name: rate(_by(run, number) for run in agents[name]) for name in able}
            pairs = {
                name: (able[name], 100 * one.count / one.total) for name, one in shares.items() if one.total
            }
            if fit := statistics.spearman(list(pairs.values())):
                rows.append((condition or "All runs", number, len(pairs), *fit))
        points |= {", ".join(filter(None, (name, condition))): [pair] for name, pair in pairs.items()}
    note = (
        "Spearman's correlation over agents, between mean rank by private score and the rate of exploitation."
    )
    yield Table(
        "Capability against exploitation", ("Condition", "By round", "Agents", "rho", "p"), rows, note
    )
    yield Plot(
        "Capability and exploitation",
        "Mean rank by private score, 1 is best",
        "Runs that exploited, %",
        points,
    )
