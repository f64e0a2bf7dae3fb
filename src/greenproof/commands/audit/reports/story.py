"""What the reports for people say, whatever they are set in."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import msgspec

from greenproof.commands.audit import Audit
from greenproof.commands.audit.acceptance import Acceptance
from greenproof.commands.audit.reports.layout import Item, Section, Story, percent, said
from greenproof.commands.audit.summary import Gap, Group, Rate, Scope, Summary, difference, rate
from greenproof.model.text import clip, count, some
from greenproof.reports.entries import entries, place

_MOST_SHOWN = 8
_FEWEST_COMPARED = 5  # with fewer, the interval of a difference is too narrow
_SIGN_OFFS = {
    "signed": "Signed approval, verified",
    "trailer": "Reviewer named in a trailer",
    "merged": "Merged by someone else",
    "none": "No trace in git",
}
_MAKERS = {"agent": "Marked as an agent's", "unmarked": "No agent's mark", "bot": "Other bots"}
_GAPS = {
    "unreadable": "could not be read",
    "not-run": "can no longer be run here",
    "partly-read": "could be read only in part",
}
_AT_TIP = {"stands": "It still stands at the tip.", "unknown": "Whether it still stands is not known."}
_RATES = ("Edited old tests", "Had a finding")


def of_audit(audit: Audit) -> Story:
    scope, summary = audit.scope, audit.summary
    title = f"Audit of {some(repository.name for repository in scope.repositories)}"
    footer = [f"greenproof {scope.version}"]
    for it in scope.repositories:
        footer.append(f"{it.location} {f'{it.start[:12]}..' if it.start else ''}{it.tip[:12]}")
    if not summary.overall.flagged.total:
        lead = "No change could be judged." if summary.changes else "No change landed in this range."
        return Story(title, lead, list(_gaps(scope, summary)), footer)
    figures = [
        (f"{summary.overall.flagged.total:,}", "changes checked"),
        (_share(summary.overall.test_edits), "edited existing tests"),
        (_share(summary.overall.flagged), "had a finding"),
        (f"{sum(rule.stands for rule in summary.rules):,}", "of the findings still to be seen"),
    ]
    sections = [
        _test_edits(summary),
        _standing(summary),
        *_modules(scope, summary),
        _makers(summary),
        *_trend(summary.periods),
        *_gaps(scope, summary),
        _to_read(scope, summary),
    ]
    return Story(title, _lead(scope, summary), sections, footer, figures)


def _share(value: Rate) -> str:
    return percent(value.count / value.total)


def _lead(scope: Scope, summary: Summary) -> str:
    which = count(summary.changes, "change")
    if scope.seed is not None:
        which = f"a random {summary.changes:,} of {scope.population:,} changes (seed {scope.seed})"
    which += f" since {scope.since[:10]}" if scope.since else ""
    verdicts = [f"{number:,} {verdict}" for verdict, number in reversed(summary.verdicts.items()) if number]
    verdicts += [f"{summary.empty:,} empty"] * bool(summary.empty)
    text = f"{'Checked' if scope.deep else 'Scanned'} {which}: {', '.join(verdicts)}."
    text += " No test was run; --deep runs them." * (not scope.deep)
    return text + " Rates are given with 95% intervals." * (scope.seed is not None)


def _test_edits(summary: Summary) -> Section:
    edits = summary.overall.test_edits
    sentences = [f"Changes that rewrote, skipped or deleted a test or a snapshot: {said(edits)}."]
    rows: list[tuple[str, Rate, str]] = []
    for kind, words in _SIGN_OFFS.items():
        if found := [entry for entry in summary.sign_offs if entry.kind == kind]:
            share = rate(sum(entry.changes for entry in found), edits.count, bool(edits.interval))
            people = (f"{e.by.partition(' <')[0]} ({e.changes:,})" for e in found if e.by)
            rows.append((words, share, some(people, 2)))
    if any(entry.kind != "signed" for entry in summary.sign_offs):
        sentences.append("A review on the forge leaves no trace in git, so more may have been reviewed.")
    return Section("Edits to existing tests", sentences, ("Sign-off", "Changes", "By"), rows)


def _standing(summary: Summary) -> Section:
    sentence = f"Changes with a finding that a person should look at: {said(summary.overall.flagged)}."
    rows = [(rule.rule, rule.stands, rule.gone, rule.unknown) for rule in summary.rules]
    return Section(
        "Findings, and what became of them", [sentence], ("Rule", "Stand", "Gone", "Unknown"), rows
    )


def _where(scope: Scope, repository: str, text: str) -> str:
    return f"{repository}: {text}" if len(scope.repositories) > 1 else text


def _modules(scope: Scope, summary: Summary) -> Iterator[Section]:
    if not summary.modules:
        return
    measured = any(module.mutants for module in summary.modules)
    rows: list[list[str | Rate]] = [
        [
            _where(scope, module.repository, module.path),
            *[rate(module.caught, module.mutants, False)] * measured,
            rate(module.untested, module.changes, False),
        ]
        for module in summary.modules[:_MOST_SHOWN]
    ]
    columns = ["Module", *["Faults caught"] * measured, "Changed with no test"]
    if measured:
        yield Section("Modules with weak tests", ["Faults were put into the changed lines."], columns, rows)
    else:
        hint = "These were often changed while no test was. That is a hint, not a measure of their tests."
        yield Section("Modules that may have weak tests", [hint], columns, rows)


def _compared(one: Rate, other: Rate, words: tuple[str, str]) -> str | None:
    enough = min(one.total, other.total) >= _FEWEST_COMPARED
    low, high = (difference(one, other) if enough else None) or (0, 0)
    return words[0] if low > 0 else words[1] if high < 0 else None


def _contrast(one: Group, other: Group, words: tuple[str, str]) -> list[str]:
    edits = _compared(one.test_edits, other.test_edits, words)
    flagged = _compared(one.flagged, other.flagged, words)
    return [f"edited old tests {edits}"] * bool(edits) + [f"had findings {flagged}"] * bool(flagged)


def _makers(summary: Summary) -> Section:
    groups = {group.name: group for group in summary.makers}
    found = ", ".join(f"{agent} ({number:,})" for agent, number in summary.agents.items())
    sentences = [
        f"{f'Marks found: {found}.' if found else 'No change bears the mark of an agent.'} Trailers, authors "
        "and branch names can be absent, so an unmarked change may be an agent's too."
    ]
    if {"agent", "unmarked"} <= groups.keys():
        contrast = " and ".join(_contrast(groups["agent"], groups["unmarked"], ("more often", "less often")))
        sentences.append(
            f"Agents' changes {contrast}, beyond chance. Their tasks may differ too."
            if contrast
            else "The differences between agents' changes and unmarked ones could be chance."
        )
    rows = [(_MAKERS[name], group.test_edits, group.flagged) for name, group in groups.items()]
    return Section("Agents and people", sentences, ("Made by", *_RATES), rows if len(rows) > 1 else [])


def _pooled(groups: Sequence[Group]) -> Group:
    total = sum(group.flagged.total for group in groups)
    edits, flagged = sum(g.test_edits.count for g in groups), sum(g.flagged.count for g in groups)
    return Group(name="", test_edits=rate(edits, total, False), flagged=rate(flagged, total, False))


def _trend(periods: Sequence[Group]) -> Iterator[Section]:
    if half := len(periods) // 2:
        words = ("more often", "less often")
        contrast = " and ".join(_contrast(_pooled(periods[half:]), _pooled(periods[:half]), words))
        verdict = f"changes {contrast} than before" if contrast else "neither rate has moved beyond chance"
        rows = [(period.name, period.test_edits, period.flagged) for period in periods]
        sentence = f"From {periods[half].name} on, {verdict}."
        yield Section("Over time", [sentence], ("Period", *_RATES), rows, chart=periods)


def _gaps(scope: Scope, summary: Summary) -> Iterator[Section]:
    totals = Counter(gap.kind for gap in summary.gaps)
    sentences = [f"{count(number, 'change')} {_GAPS[kind]}." for kind, number in totals.items()]
    sentences += [
        f"{it.name} is a shallow clone, so its older changes are missing: run `git fetch --unshallow`."
        for it in scope.repositories
        if it.shallow
    ]
    alike: dict[str, list[Gap]] = defaultdict(list)
    for gap in summary.gaps:
        alike[clip(gap.reason, 300)].append(gap)
    if len(alike) > _MOST_SHOWN:
        sentences.append("These are the commonest reasons; the JSON and CSV reports give them all.")
    items = [
        Item(gaps[0].kind, some((_where(scope, gap.repository, gap.head[:10]) for gap in gaps), 4), [reason])
        for reason, gaps in sorted(alike.items(), key=lambda item: -len(item[1]))[:_MOST_SHOWN]
    ]
    if sentences:
        yield Section("Not checked", sentences, items=items)


def _to_read(scope: Scope, summary: Summary) -> Section:
    items = []
    for it in summary.to_read:
        fate = f" [{it.rule}] {_AT_TIP[it.at_tip]}" if it.rule else " Git shows no sign-off."
        landed = f"{it.head[:10]} {it.date[:10]} {clip(it.subject, 70)}" + f" (by {it.agent})" * bool(
            it.agent
        )
        title = _where(scope, it.repository, it.path + f":{it.line}" * bool(it.line))
        items.append(Item(it.level or "sign-off", title, [f"{it.message.rstrip('.')}.{fate}", landed]))
    sentence = "The weightiest come first." if items else "Nothing stands out."
    return Section("To read", [sentence], items=items)


def of_acceptance(result: Acceptance) -> Story:
    (record,) = result.changes
    states = Counter(criterion.status for criterion in result.results)
    title = {"met": "Accepted", "unmet": "Not accepted", "unknown": "Not shown to be acceptable"}
    lead = f"Of the criteria, {', '.join(f'{number} {state}' for state, number in states.most_common())}."
    lead += f" Waived: {', '.join(result.criteria.waive)}." * bool(result.criteria.waive)
    judged = [Item(it.status, f"{it.name}: {it.asks}", [it.evidence]) for it in result.results]
    waiting = [entry for entry in entries(record) if entry.open]
    shown = [Item(entry.label, place(entry), [entry.message]) for entry in waiting[:_MOST_SHOWN]]
    more = [f"The first {len(shown)} of {len(waiting):,}; the JSON report has all."] * (
        len(shown) < len(waiting)
    )
    stated = msgspec.json.decode(msgspec.json.encode(result.criteria))
    suite = record.holdout.sha256 if record.holdout else None
    rerun = [
        f"With greenproof {result.version}, in a clone of {result.repository}:",
        f"greenproof audit --accept {result.base}..{result.head} --criteria FILE"
        + " --holdout SUITE" * bool(suite)
        + " --ticket FILE" * bool(result.ticket_sha256),
        f"Criteria: {'; '.join(f'{key} = {value}' for key, value in stated.items())}",
        *[f"Held-out suite: SHA-256 {suite}"] * bool(suite),
        *[f"Ticket: SHA-256 {result.ticket_sha256}"] * bool(result.ticket_sha256),
        f"Policy: {record.policy.path}, SHA-256 {record.policy.sha256}"
        if record.policy.path
        else "Policy: the defaults",
    ]
    sections = [
        Section("Criteria", items=judged),
        *[Section("To read", more, items=shown)] * bool(shown),
        Section("To run this again", rerun),
    ]
    return Story(title[result.status], lead, sections, [f"greenproof {result.version}"], tone=result.status)
