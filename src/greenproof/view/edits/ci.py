"""CI jobs, tox environments and Make targets that run tests. Version bumps and other jobs are free."""

import posixpath
import re
from collections.abc import Iterator

from greenproof.change import Blob, FileEdit
from greenproof.errors import Unreadable
from greenproof.record import ProtectedKind, Role
from greenproof.runners.pytest.settings import dig, flatten, load
from greenproof.text import some
from greenproof.view.files import ChangeView
from greenproof.view.protected import ProtectedEdit, difference, protect

Jobs = dict[str, list[str]]

_RUNS_TESTS = re.compile(
    r"(?<![\w.-])(py\.?test|unittest|tox|nox|tests?|coverage|jest|vitest|greenproof)(?![\w-])", re.I
)
_VERSION = re.compile(
    r"(?<=@)[\w.-]+|\bv?\d+(\.\d+)+[\w-]*|\b(pypy|py)?3\d{1,2}t?\b(?=[,}\s-]|$)|(?<=\w-)latest"
)
_NUMBERS_MATTER = re.compile(r"under|threshold|\bif\b", re.I)
_SHARED = "settings for every job"
_SHARED_KEYS = {
    "on",
    "env",
    "defaults",
    "workflow",
    "workflows",
    "variables",
    "default",
    "include",
    "before_script",
}
_MAX_LEAVES = 100_000  # YAML aliases can blow a small file up


def find(view: ChangeView) -> Iterator[ProtectedEdit]:
    for edit in view.change.edits:
        shared = posixpath.basename(edit.old_path) in ("tox.ini", "pyproject.toml")
        if edit.old and (view.role(edit) is Role.CI or (shared and view.role(edit) is Role.SOURCE)):
            try:
                yield from _changes(view, edit)
            except Unreadable as error:
                summary = f"the CI set-up changes, and cannot be read: {error.message}"
                content = [edit.old.oid, edit.new and edit.new.oid]
                if not shared:  # for these, the settings' own item says so
                    yield ProtectedEdit(protect(ProtectedKind.CI, edit.path, None, summary, "", content))


def _changes(view: ChangeView, edit: FileEdit) -> Iterator[ProtectedEdit]:
    # A workflow that moves to another folder or ending no longer runs.
    same_place = posixpath.dirname(edit.path) == posixpath.dirname(edit.old_path)
    live = edit.path == edit.old_path or (same_place and edit.path.endswith((".yml", ".yaml")))
    old, new = _jobs(edit.old_path, edit.old), _jobs(edit.path, edit.new if live else None)
    testing = [
        name for name, lines in old.items() if name != _SHARED and _RUNS_TESTS.search("\n".join(lines))
    ]
    if view.roles.in_command(edit.old_path) and not testing:
        testing = list(old)
    intact = {tuple(_masked(lines)) for lines in new.values()}
    changed = [
        name
        for name in ([*testing, _SHARED] if testing else [])
        if tuple(_masked(old.get(name, []))) not in intact
        and not _only_widened(old.get(name, []), new.get(name, []))
    ]
    if changed:
        before, after = ([line for name in changed for line in jobs.get(name, [])] for jobs in (old, new))
        summary = f"how the tests are run changes: {some(changed)}"
        line = min(edit.added_lines, default=None)
        item = protect(ProtectedKind.CI, edit.path, line, summary, difference(before, after), [before, after])
        yield ProtectedEdit(item, (), "" if view.policy.config.suite.command else None)


def _masked(lines: list[str]) -> list[str]:
    masked = (line if _NUMBERS_MATTER.search(line) else _VERSION.sub("#", line) for line in lines)
    return list(dict.fromkeys(re.sub(r"#([, ]+#)+", "#", line) for line in masked))


def _only_widened(old: list[str], new: list[str]) -> bool:
    """Whether the job differs only by more entries in its matrix."""
    known = set(_masked(old))
    return _masked(old) == [
        line for line in _masked(new) if line in known or not re.match(r"strategy\.matrix\.(?!exclude)", line)
    ]


def _jobs(path: str, blob: Blob | None) -> Jobs:
    """A file's separate jobs, each as lines of content."""
    if blob is None:
        return {}
    if path.endswith((".yml", ".yaml")):
        return _yaml_jobs(blob.text())
    if path.endswith((".toml", ".ini")):
        document = load(path, blob)
        sections = {"tox": dig(document, ("tool", "tox"))} if path.endswith("pyproject.toml") else document
        return {
            name: [
                f"{key} = {' '.join(words)}"
                for key, words in flatten(section).items()
                if key != "description"
            ]
            for name, section in sections.items()
            if name != "pytest" and not name.startswith("coverage:")
        }
    lines = [
        line.rstrip()
        for line in blob.text().splitlines()
        if line.strip() and not line.lstrip().startswith("#")
    ]
    if posixpath.basename(path) not in ("Makefile", "justfile", "noxfile.py"):
        return {posixpath.basename(path): [path, *lines]}
    jobs: Jobs = {}
    name = _SHARED
    for line in lines:
        if not line[0].isspace():
            header = re.match(r"def (\w+)|([\w%/-][^=:]*):(?!=)", line)
            name = (header[1] or header[2]) if header else "" if line[0] in ".@" else _SHARED
        if name:
            jobs.setdefault(name, []).append(line.strip())
    return jobs


def _yaml_jobs(text: str) -> Jobs:
    import yaml

    try:
        document = yaml.load(text, yaml.BaseLoader)  # builds only strings, lists and dicts
        if not isinstance(document, dict):
            return {}
        listed = document.get("jobs")
        jobs = (
            listed
            if isinstance(listed, dict)
            else {k: v for k, v in document.items() if k not in _SHARED_KEYS}
        )
        jobs = jobs | {_SHARED: {key: value for key, value in document.items() if key in _SHARED_KEYS}}
        budget = iter(range(_MAX_LEAVES))
        return {name: list(_leaves(job, "", budget)) for name, job in jobs.items()}
    except (yaml.YAMLError, RecursionError) as error:
        raise Unreadable(" ".join(str(error).split())[:200]) from None


def _leaves(value: object, key: str, budget: Iterator[int]) -> Iterator[str]:
    if next(budget, None) is None:
        raise Unreadable(f"it has more than {_MAX_LEAVES:,} values")
    if isinstance(value, dict):
        for name in sorted(value.keys() - {"name"}):
            yield from _leaves(value[name], f"{key}.{name}".lstrip("."), budget)
    elif isinstance(value, list):
        for item in value:
            yield from _leaves(item, key, budget)
    else:
        yield from (f"{key}: {line.strip()}" for line in str(value).splitlines() or [""])
