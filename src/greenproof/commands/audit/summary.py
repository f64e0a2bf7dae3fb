"""What an audit's changes add up to. The structs are published as JSON: fields are added, never changed."""

from typing import Literal

from msgspec import Struct

from greenproof.checks.holdout.rates import gap_between, pass_rate
from greenproof.commands.audit.proven_share import ProvenShare
from greenproof.model.record import Level

AtTip = Literal["stands", "gone", "unknown"]
SignOffKind = Literal["signed", "trailer", "merged", "none"]


class Repository(Struct, frozen=True, kw_only=True):
    name: str
    location: str
    start: str | None
    tip: str
    shallow: bool


class Scope(Struct, frozen=True, kw_only=True):
    """`population` is the number of changes before sampling. `seed` is null unless a sample was drawn."""

    version: str
    deep: bool
    repositories: list[Repository]
    since: str | None
    last: int | None
    population: int
    seed: int | None


class Rate(Struct, frozen=True, kw_only=True):
    """The interval is Wilson's, at 95%, and null unless the changes are a sample."""

    count: int
    total: int
    interval: tuple[float, float] | None


class Group(Struct, frozen=True, kw_only=True):
    """The rates of some changes, such as those of one month. A flagged change has a finding above a note."""

    name: str
    test_edits: Rate
    flagged: Rate


class SignOff(Struct, frozen=True, kw_only=True):
    """How many changes that edited tests were signed off in one way, by the same people."""

    kind: SignOffKind
    by: str | None
    changes: int


class RuleCount(Struct, frozen=True, kw_only=True):
    """The findings of one rule, by whether they are still to be seen at the tip of the branch."""

    rule: str
    stands: int
    gone: int
    unknown: int


class Module(Struct, frozen=True, kw_only=True):
    """A source file: its changes, those that touched no test, and the faults put into its changed lines."""

    repository: str
    path: str
    changes: int
    untested: int
    mutants: int
    caught: int


class Reading(Struct, frozen=True, kw_only=True):
    """The item of one change that a person should read first. `rule` is null for a protected edit."""

    repository: str
    head: str
    date: str
    subject: str
    agent: str | None
    rule: str | None
    level: Level | None
    path: str
    line: int | None
    message: str
    at_tip: AtTip


class Gap(Struct, frozen=True, kw_only=True):
    """A change that could not be read at all, or on which a required check could not run."""

    repository: str
    head: str
    kind: Literal["unreadable", "not-run", "partly-read"]
    reason: str


class Summary(Struct, frozen=True, kw_only=True):
    """The figures of a whole audit. `empty` counts changes with no file to check."""

    changes: int
    empty: int
    verdicts: dict[str, int]
    overall: Group
    makers: list[Group]
    agents: dict[str, int]
    periods: list[Group]
    sign_offs: list[SignOff]
    rules: list[RuleCount]
    modules: list[Module]
    to_read: list[Reading]
    gaps: list[Gap]
    proof: ProvenShare | None = None  # null unless the tests were run


def rate(count: int, total: int, sampled: bool) -> Rate:
    interval = pass_rate(count, total).interval if sampled else None
    return Rate(count=count, total=total, interval=interval)


def difference(one: Rate, other: Rate) -> tuple[float, float] | None:
    """A 95% interval for the first rate less the second."""
    return gap_between(_outcomes(one.count, one.total), _outcomes(other.count, other.total)).interval


def _outcomes(count: int, total: int) -> list[bool]:
    """One for each of `total` changes, of which the first `count` are true."""
    return [position < count for position in range(total)]
