"""The hooks at the two ends of an agent's work: note where it began, and check it before it stops."""

import contextlib
import json
import os
import signal
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from greenproof import pipeline
from greenproof.checks.context import Context
from greenproof.commands.hooks.protocol import Call
from greenproof.commands.hooks.state import State
from greenproof.inputs.sources import Revisions, disk
from greenproof.model import rules
from greenproof.model.errors import ConfigError, GitError
from greenproof.model.policy import POLICY_FILE, Policy, find_policy
from greenproof.model.record import Level, ProtectedKind, Record, Status, fingerprint
from greenproof.reports import agent
from greenproof.system import scratch
from greenproof.system.git import Repository

_MOST_REFUSALS = 3  # in a row
_KEPT_SECONDS = 30 * 24 * 3600


def start(call: Call, state: State) -> None:
    values = state.values
    with closing(Repository.around(Path(call.cwd))) as repository:
        head = repository.commit("HEAD")
        if "start" not in values:
            _forget_old_sessions(state)
            values["start"] = head if call.event == "start" else _branch_point(call.cwd) or head
            if head and call.event == "start":
                values["before"] = _already_there(call.cwd)
        _note_guarded(state, _policies(repository, head, Path(call.cwd)))
    _save(state)


def _opened(folder: str, base: str | None) -> contextlib.AbstractContextManager[Context]:
    return pipeline.open_change(Revisions(folder, base=base), pipeline.make_options())


def _branch_point(folder: str) -> str | None:
    """For a session whose start we did not see."""
    with contextlib.suppress(GitError, ConfigError), _opened(folder, None) as context:
        return context.view.change.base_commit
    return None


def _already_there(folder: str) -> dict[str, str | None]:
    """The person's own uncommitted work, which is not the agent's to undo: fingerprints, and files."""
    with contextlib.suppress(ConfigError), _opened(folder, "HEAD") as context:
        record = pipeline.run_checks(context, ["rules"])
        marks = [item.fingerprint for items in (record.findings, record.protected) for item in items]
        return dict.fromkeys(marks) | _contents(context)
    return {}


def _contents(context: Context) -> dict[str, str | None]:
    return {edit.path: edit.new.oid if edit.new else None for edit in context.view.change.edits}


def _policies(repository: Repository, head: str | None, cwd: Path) -> Iterator[Policy]:
    """As committed, and as on disk: an edit can tighten the guard at once, and cannot loosen it."""
    root, folder = repository.root, "/".join(cwd.relative_to(repository.root).parts)
    places = [place for place in (cwd, *cwd.parents) if place.is_relative_to(root)]
    files = (place / name for place in places for name in (POLICY_FILE, "pyproject.toml"))
    on_disk = {path.relative_to(root).as_posix(): blob for path in files if (blob := disk.read_file(path))}
    for tree in (repository.tree(head) if head else {}, on_disk):
        with contextlib.suppress(ConfigError):  # the check at stop reports it
            yield find_policy(tree, folder)


def _note_guarded(state: State, policies: Iterator[Policy]) -> None:
    values = state.values
    values.update(acceptance=[], hidden=[], sealed=[])
    for policy in policies:
        values["policy_folder"] = policy.folder
        values["acceptance"].append((policy.folder and f"{policy.folder}/", policy.config.paths.acceptance))
        if suite := policy.config.holdout.suite:
            clone = suite.removeprefix("file://").partition("#")[0]  # it may be a revision of one
            place = Path(state.root, policy.folder, os.path.expanduser(clone)).resolve()
            values["hidden"] += [str(place)] * (place.is_dir() and not Path(state.root).is_relative_to(place))
            values["sealed"] += filter(None, [policy.sealed_suite])
    values["stamp"] = state.stamp()


def _forget_old_sessions(state: State) -> None:
    for path in Path(state.folder).glob("*.json"):
        with contextlib.suppress(OSError):
            if path.stat().st_mtime < time.time() - _KEPT_SECONDS:
                path.unlink()


def _save(state: State) -> bool:
    try:
        Path(state.folder).mkdir(exist_ok=True)
        scratch.write_atomically(Path(state.path), json.dumps(state.values))
    except OSError:
        return False
    return True


def stop(call: Call, state: State) -> str:
    values = state.values
    if "start" not in values:
        start(call, state)
    with closing(Repository.around(Path(call.cwd))) as repository:
        head = repository.commit("HEAD")
        if head is None:
            return call.allow()
        base = _task_base(repository, values["start"], head)
    with _opened(call.cwd, base) as context:
        content = fingerprint(base, str(_contents(context)))
        changed, stopped_before = content != values.get("content"), "content" in values
        if changed:
            values.update(_judged(context, values.get("before", {})), content=content)

    refusals = values.get("refusals", 0)
    continuing = refusals > 0 if call.continuing is None else call.continuing
    # A finding is put to the agent once; and again once it is committed, or if the agent never answered.
    told = values.get("told", []) if continuing or (values.get("head") == head and not refusals) else []
    refuse = bool(set(values["marks"]) - set(told)) and refusals < _MOST_REFUSALS
    refuse = refuse and (stopped_before or not continuing)
    values.update(refusals=refusals + 1 if refuse else 0, head=head, told=told + values["marks"] * refuse)
    remembered = _save(state)
    if refuse and (remembered or call.continuing is False):
        return call.deny(values["to_agent"])
    return call.allow(values["to_person"] if changed or refusals else "")


def _task_base(repository: Repository, began: str | None, head: str) -> str:
    """Where the session began; or further on, if it has since taken in other people's commits."""
    if not (began and repository.commit(began)):
        began = repository.log("--max-parents=0", head)[0].oid if began is None else head
    names = (repository.remote_default_branch(), "origin/main", "origin/master")
    upstream = next((commit for name in names if name and (commit := repository.commit(name))), None)
    shared = upstream and repository.merge_base(upstream, head)
    if shared and shared != began and repository.merge_base(began, shared) == began:
        made_here = repository.made_here()
        own = [
            commit
            for commit in repository.log("--topo-order", f"{began}..{shared}")
            if commit.oid in made_here
        ]
        return own[-1].parents[0] if own else shared  # pushing a commit does not hide it
    return began


def _judged(context: Context, before: dict[str, str | None]) -> dict[str, Any]:
    edits = _contents(context)
    if all(path in before and before[path] == oid for path, oid in edits.items()):
        return {"marks": [], "to_agent": "", "to_person": ""}

    def is_new(mark: str, path: str) -> bool:
        return mark not in before and not (path in before and before[path] == edits.get(path))

    record, gaps = _checked(context)
    stale = rules.BLOCKED_STALE.id
    findings = [
        finding
        for finding in record.findings
        if (finding.level is not Level.NOTE or finding.rule == stale)
        and not finding.approved
        and is_new(finding.fingerprint, finding.path)
    ]
    waiting = [item for item in record.protected if not item.approved and is_new(item.fingerprint, item.path)]
    own = [item for item in waiting if item.kind is ProtectedKind.POLICY]
    return {
        "marks": [item.fingerprint for items in (findings, own) for item in items],
        "to_agent": agent.to_agent(findings, own),
        "to_person": agent.to_person(record, findings, waiting, gaps),
    }


class _OutOfTime(KeyboardInterrupt):
    """Unwinds as an interrupt does, so that runs end and scratch copies go."""


def _checked(context: Context) -> tuple[Record, list[str]]:
    """The record, and what could not be checked. Tests run only when there is something to settle."""
    settings = context.config.hook
    record = pipeline.run_checks(context, ["rules"])
    serious = any(finding.level is not Level.NOTE for finding in record.findings)
    edited = any(item.kind is not ProtectedKind.POLICY for item in record.protected)
    gaps = []
    if settings.run_tests == "always" or (
        settings.run_tests == "auto" and (serious or edited or record.blocked)
    ):
        try:
            with _time_limit(settings.seconds):
                record = pipeline.run_checks(context, ["rules", "suite"])
        except _OutOfTime:
            gaps.append(f"the tests took more than {settings.seconds:g} s (hook.seconds)")
    return record, gaps + [c.reason or c.name for c in record.checks if c.status is Status.INCONCLUSIVE]


@contextlib.contextmanager
def _time_limit(seconds: float) -> Iterator[None]:
    def ring(*_: object) -> None:
        raise _OutOfTime

    if not hasattr(signal, "setitimer"):
        yield
        return
    # An agent that gives up on a hook ends it with SIGTERM.
    earlier = {number: signal.signal(number, ring) for number in (signal.SIGALRM, signal.SIGTERM)}
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        for number, handler in earlier.items():
            signal.signal(number, handler)
