"""Adds up an audit's changes one at a time, keeping only counts, so that a long history costs no memory.

The counts are by maker (an agent, a bot or neither), by period, by rule and by source file. `files_at_tip`
are the files that still exist at the branch's newest commit. Mutants are faults put in to try the tests.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from datetime import date, timedelta

from greenproof.commands.audit.audited_change import AuditedChange
from greenproof.commands.audit.proven_share import ProofCounts
from greenproof.commands.audit.reading_list import ReadingList
from greenproof.commands.audit.summary import (
    Gap,
    Group,
    Module,
    RuleCount,
    Scope,
    SignOff,
    SignOffKind,
    Summary,
    rate,
)
from greenproof.ecosystems import language_of
from greenproof.model.record import Role, Verdict

_MOST_MODULES = 10
_MOST_PERIODS = 16  # as many bars as fit a chart


class Tally:
    def __init__(self, scope: Scope, files_at_tip: Mapping[str, Collection[str]]) -> None:
        self._scope = scope
        self._files_at_tip = files_at_tip  # by repository
        self._changes = 0
        self._empty_changes = 0
        self._verdicts: Counter[str] = Counter()
        self._agents: Counter[str] = Counter()
        self._sign_offs: Counter[tuple[SignOffKind, str | None]] = Counter()
        self._by_maker: dict[str, Counter[str]] = defaultdict(Counter)
        self._by_day: dict[date, Counter[str]] = defaultdict(Counter)
        self._by_rule: dict[str, Counter[str]] = defaultdict(Counter)
        self._by_module: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
        self._proofs = ProofCounts()
        self._reading_list = ReadingList()
        self._gaps: list[Gap] = []

    def add(self, change: AuditedChange) -> None:
        """A change that is empty, or could not be read, is in no rate."""
        self._changes += 1
        if gap := change.gap:
            self._gaps.append(gap)
        if change.answer.error:
            self._verdicts[change.record.verdict] += 1
        elif not change.record.change.files:
            self._empty_changes += 1
        else:
            self._verdicts[change.record.verdict] += 1
            self._count_for_rates(change)
            self._count_modules(change)
            self._proofs.add(change.record.proof)
            self._reading_list.add(change)

    def _count_for_rates(self, change: AuditedChange) -> None:
        landing = change.landing
        counts = Counter(changes=1)
        if change.test_edits:
            counts["test_edits"] = 1
            kind, people = change.sign_off
            self._sign_offs[kind, ", ".join(people) or None] += 1
        if change.findings:
            counts["flagged"] = 1
        self._by_maker[landing.made_by] += counts
        self._by_day[date.fromisoformat(landing.date[:10])] += counts
        if landing.agent:
            self._agents[landing.agent] += 1
        for finding in change.findings:
            self._by_rule[finding.rule][change.at_tip(finding)] += 1

    def _count_modules(self, change: AuditedChange) -> None:
        repository, record = change.landing.repository, change.record
        for file in record.change.files:
            if file.role is Role.SOURCE and language_of(file.path):
                counts = self._by_module[repository, file.path]
                counts["changes"] += 1
                if not change.answer.touches_tests:
                    counts["untested"] += 1
        if record.mutation:
            for score in record.mutation.modules:
                self._by_module[repository, score.path].update(mutants=score.total, caught=score.caught)

    def summary(self) -> Summary:
        makers = [name for name in ("agent", "unmarked", "bot") if name in self._by_maker]
        sign_offs = self._sign_offs.most_common()
        return Summary(
            changes=self._changes,
            empty=self._empty_changes,
            verdicts={verdict.value: self._verdicts[verdict] for verdict in Verdict},
            overall=self._group("all", sum(self._by_maker.values(), Counter())),
            makers=[self._group(name, self._by_maker[name]) for name in makers],
            agents=dict(self._agents.most_common()),
            periods=self._periods(),
            sign_offs=[SignOff(kind=kind, by=by, changes=changes) for (kind, by), changes in sign_offs],
            rules=self._rules(),
            modules=self._weak_modules(),
            to_read=self._reading_list.readings(),
            gaps=self._gaps,
            proof=self._proofs.share() if self._scope.deep else None,
        )

    def _group(self, name: str, counts: Counter[str]) -> Group:
        sampled = self._scope.seed is not None
        return Group(
            name=name,
            test_edits=rate(counts["test_edits"], counts["changes"], sampled),
            flagged=rate(counts["flagged"], counts["changes"], sampled),
        )

    def _periods(self) -> list[Group]:
        if not self._by_day:
            return []
        span_days = (max(self._by_day) - min(self._by_day)).days
        periods: dict[str, Counter[str]] = defaultdict(Counter)
        for day, counts in sorted(self._by_day.items()):
            periods[_period_of(day, span_days)] += counts
        return [self._group(name, counts) for name, counts in periods.items()]

    def _rules(self) -> list[RuleCount]:
        rules = [
            RuleCount(rule=rule, stands=counts["stands"], gone=counts["gone"], unknown=counts["unknown"])
            for rule, counts in self._by_rule.items()
        ]
        return sorted(rules, key=lambda rule: (-rule.stands, -(rule.gone + rule.unknown), rule.rule))

    def _weak_modules(self) -> list[Module]:
        weak = []
        for (repository, path), counts in sorted(self._by_module.items()):
            module = Module(
                repository=repository,
                path=path,
                changes=counts["changes"],
                untested=counts["untested"],
                mutants=counts["mutants"],
                caught=counts["caught"],
            )
            if path in self._files_at_tip[repository] and _seems_weak(module):
                weak.append(module)
        return sorted(weak, key=_weakness, reverse=True)[:_MOST_MODULES]


def _period_of(day: date, span_days: int) -> str:
    """Names the day's week, month, quarter or year: the shortest of which the span fits a chart."""
    days_per_period = span_days / (_MOST_PERIODS - 1)
    if days_per_period < 7:
        monday = day - timedelta(days=day.weekday())
        return str(monday)
    if days_per_period < 30:
        return f"{day:%Y-%m}"
    if days_per_period < 91:
        return f"{day.year} Q{(day.month + 2) // 3}"
    return str(day.year)


def _seems_weak(module: Module) -> bool:
    """Faults decide where some were tried. Otherwise, being changed twice with no test is a hint."""
    if module.mutants:
        return module.caught < module.mutants
    return module.untested > 1


def _weakness(module: Module) -> tuple[int, float]:
    """The square puts a file that is seldom tested before one that is merely changed often."""
    return module.mutants - module.caught, module.untested**2 / max(1, module.changes)
