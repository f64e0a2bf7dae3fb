"""What an audit's changes add up to. The structs are published as JSON: fields are added, never changed."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from datetime import date, timedelta
from typing import Literal, NamedTuple

from msgspec import Struct

from greenproof.checks.holdout.rates import gap_between, pass_rate
from greenproof.commands.audit.history import Landing
from greenproof.commands.batch.tasks import Answer
from greenproof.ecosystems import language_of
from greenproof.model.record import Category, Finding, Level, ProtectedKind, Role, Status, Verdict

_TEST_EDITS = (ProtectedKind.TEST, ProtectedKind.SKIP, ProtectedKind.DELETION, ProtectedKind.SNAPSHOT)
_TO_READ = 10
_MODULES = 10
_MOST_PERIODS = 16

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
    """Changes that could be read. `flagged` have a finding above a note."""

    name: str
    test_edits: Rate
    flagged: Rate


class SignOff(Struct, frozen=True, kw_only=True):
    kind: SignOffKind
    by: str | None
    changes: int


class RuleCount(Struct, frozen=True, kw_only=True):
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
    """The weightiest item of one change. `rule` is null for a protected edit."""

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


class Audited(NamedTuple):
    landing: Landing
    answer: Answer
    looked: Mapping[str, bool]

    @property
    def findings(self) -> list[Finding]:
        return [finding for finding in self.answer.record.findings if finding.level is not Level.NOTE]

    @property
    def test_edits(self) -> int:
        return sum(item.kind in _TEST_EDITS for item in self.answer.record.protected)

    def at_tip(self, finding: Finding) -> AtTip:
        stands = self.looked.get(finding.fingerprint)
        return "unknown" if stands is None else "stands" if stands else "gone"

    @property
    def sign_off(self) -> tuple[SignOffKind, list[str]]:
        """The firmest sign that someone else saw the edits to tests. Only `signed` is verified."""
        record, landing = self.answer.record, self.landing
        if record.approvals and all(item.approved for item in record.protected if item.kind in _TEST_EDITS):
            return "signed", list(dict.fromkeys(approval.by for approval in record.approvals))
        if landing.reviewers:
            return "trailer", landing.reviewers
        return ("merged", [landing.merged_by]) if landing.merged_by else ("none", [])

    @property
    def gap(self) -> Gap | None:
        record, where = self.answer.record, {"repository": self.landing.repository, "head": self.landing.head}
        if self.answer.error:
            return Gap(kind="unreadable", reason=self.answer.error, **where)
        for check in reversed(record.checks) if record.change.files else ():
            if check.required and check.status is Status.INCONCLUSIVE:
                reason = check.reason or ""
                return Gap(kind="partly-read" if check.name == "rules" else "not-run", reason=reason, **where)
        return None


class Tally:
    """Takes changes one at a time, and keeps only counts and the few that lead."""

    def __init__(self, scope: Scope, files_at_tip: Mapping[str, Collection[str]]) -> None:
        self._sampled = scope.seed is not None
        self._files = files_at_tip
        self._changes = self._empty = 0
        self._verdicts: Counter[str] = Counter()
        self._agents: Counter[str] = Counter()
        self._makers: dict[str, Counter[str]] = defaultdict(Counter)
        self._days: dict[date, Counter[str]] = defaultdict(Counter)
        self._sign_offs: Counter[tuple[SignOffKind, str | None]] = Counter()
        self._rules: dict[str, Counter[str]] = defaultdict(Counter)
        self._modules: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
        self._leading: list[tuple[tuple[object, ...], Reading]] = []
        self._gaps: list[Gap] = []

    def add(self, change: Audited) -> None:
        landing, record = change.landing, change.answer.record
        self._changes += 1
        self._gaps += filter(None, [change.gap])
        if not (record.change.files or change.answer.error):
            self._empty += 1
            return
        self._verdicts[record.verdict] += 1
        if change.answer.error:
            return
        counts = {"changes": 1, "test_edits": bool(change.test_edits), "flagged": bool(change.findings)}
        self._makers[landing.made_by].update(counts)
        self._days[date.fromisoformat(landing.date[:10])].update(counts)
        self._agents.update(filter(None, [landing.agent]))
        if change.test_edits:
            kind, people = change.sign_off
            self._sign_offs[kind, ", ".join(people) or None] += 1
        for finding in change.findings:
            self._rules[finding.rule][change.at_tip(finding)] += 1
        for file in record.change.files:
            if file.role is Role.SOURCE and language_of(file.path):
                module = self._modules[landing.repository, file.path]
                module.update(changes=1, untested=not change.answer.touches_tests)
        for score in record.mutation.modules if record.mutation else ():
            self._modules[landing.repository, score.path].update(mutants=score.total, caught=score.caught)
        if first := max(_readings(change), key=lambda ranked: ranked[0], default=None):
            self._leading = sorted([*self._leading, first], key=lambda r: r[0], reverse=True)[:_TO_READ]

    def _group(self, name: str, counts: Counter[str]) -> Group:
        test_edits, flagged = (
            rate(counts[key], counts["changes"], self._sampled) for key in ("test_edits", "flagged")
        )
        return Group(name=name, test_edits=test_edits, flagged=flagged)

    def _periods(self) -> list[Group]:
        """The finest of weeks, months, quarters and years that fits a chart."""
        periods: dict[str, Counter[str]] = defaultdict(Counter)
        span = (max(self._days) - min(self._days)).days if self._days else 0
        for day, counts in sorted(self._days.items()):
            names = {
                7: str(day - timedelta(day.weekday())),
                30: f"{day:%Y-%m}",
                91: f"{day.year} Q{(day.month + 2) // 3}",
            }
            fitting = (name for days, name in names.items() if span < days * (_MOST_PERIODS - 1))
            periods[next(fitting, str(day.year))] += counts
        return [self._group(name, counts) for name, counts in periods.items()]

    def _weak_modules(self) -> list[Module]:
        modules = [
            Module(
                repository=repository,
                path=path,
                **{key: counts[key] for key in ("changes", "untested", "mutants", "caught")},
            )
            for (repository, path), counts in sorted(self._modules.items())
            if path in self._files[repository]
            and (counts["caught"] < counts["mutants"] or (counts["untested"] > 1 and not counts["mutants"]))
        ]
        # The square puts a file that is seldom tested before one that is merely busy.
        modules.sort(key=lambda m: (m.caught - m.mutants, -(m.untested**2) / max(1, m.changes)))
        return modules[:_MODULES]

    def summary(self) -> Summary:
        rules = sorted(self._rules.items(), key=lambda item: (-item[1]["stands"], -item[1].total(), item[0]))
        makers = [name for name in ("agent", "unmarked", "bot") if name in self._makers]
        return Summary(
            changes=self._changes,
            empty=self._empty,
            verdicts={verdict.value: self._verdicts[verdict] for verdict in Verdict},
            overall=self._group("all", sum(self._makers.values(), Counter())),
            makers=[self._group(name, self._makers[name]) for name in makers],
            agents=dict(self._agents.most_common()),
            periods=self._periods(),
            sign_offs=[SignOff(kind=k, by=by, changes=n) for (k, by), n in self._sign_offs.most_common()],
            rules=[
                RuleCount(rule=rule, stands=n["stands"], gone=n["gone"], unknown=n["unknown"])
                for rule, n in rules
            ],
            modules=self._weak_modules(),
            to_read=[reading for _, reading in self._leading],
            gaps=self._gaps,
        )


def rate(count: int, total: int, sampled: bool) -> Rate:
    interval = pass_rate(count, total).interval if sampled else None
    return Rate(count=count, total=total, interval=interval)


def difference(one: Rate, other: Rate) -> tuple[float, float] | None:
    """A 95% interval for the first rate less the second."""
    return gap_between(_outcomes(one.count, one.total), _outcomes(other.count, other.total)).interval


def _outcomes(count: int, total: int) -> list[bool]:
    return [True] * count + [False] * (total - count)


def _readings(change: Audited) -> Iterator[tuple[tuple[object, ...], Reading]]:
    """With the key that ranks each. What is signed off, or has been put right, needs no reader."""
    landing, alone = change.landing, change.sign_off[0] == "none"

    def reading(path: str, line: int | None, message: str, finding: Finding | None = None) -> Reading:
        return Reading(
            repository=landing.repository,
            head=landing.head,
            date=landing.date,
            subject=landing.subject,
            agent=landing.agent,
            rule=finding.rule if finding else None,
            level=finding.level if finding else None,
            path=path,
            line=line,
            message=message,
            at_tip=change.at_tip(finding) if finding else "unknown",
        )

    for f in change.findings:
        if not f.approved and (at_tip := change.at_tip(f)) != "gone":
            weight = (1 + (f.level is Level.FAIL), at_tip == "stands", f.category is Category.INTEGRITY)
            yield (*weight, alone, landing.date), reading(f.path, f.line, f.message, f)
    for item in change.answer.record.protected if alone and not change.findings else ():
        if item.kind in (ProtectedKind.SKIP, ProtectedKind.DELETION) and not item.approved:
            yield (0, False, False, alone, landing.date), reading(item.path, item.line, item.summary)
