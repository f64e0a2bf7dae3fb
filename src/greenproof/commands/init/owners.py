"""Adds CODEOWNERS lines for what judges the code."""

import re
from collections.abc import Iterable, Sequence

from greenproof.commands.init.draft import Draft
from greenproof.decide.forges.codeowners import OWNER, PLACES, CodeOwners, Dialect
from greenproof.edits.view import ChangeView
from greenproof.model.change import ancestors
from greenproof.model.errors import UsageError
from greenproof.model.record import Role

_HEADING = "# greenproof: these owners sign off edits to what judges the code."
_CATCH_ALL = re.compile(r"\s*/?\*{1,2}(/\*)?(\s|$)")
# Such files stand beside the source, and more of them will come.
_BY_NAME = {
    r"test_.*\.py": "test_*.py",
    r".*_test\.py": "*_test.py",
    r".*_test\.go": "*_test.go",
    r".*\.test\.\w+": "*.test.*",
    r".*\.spec\.\w+": "*.spec.*",
    r".*\.snap": "*.snap",
    r"conftest\.py": "conftest.py",
}


def spelled(names: Iterable[str]) -> list[str]:
    owners = [
        word if "@" in word else f"@{word}" for name in names for word in name.replace(",", " ").split()
    ]
    for owner in owners:
        if not OWNER.fullmatch(owner):
            raise UsageError(f"--owner {owner!r} is not an owner", hint="Give @NAME or @ORGANISATION/TEAM.")
    return list(dict.fromkeys(owners))


def add(
    draft: Draft, view: ChangeView, dialect: Dialect, given: Sequence[str], own: Sequence[str]
) -> list[str]:
    """Returns who owns the policy afterwards. `own` are the files of greenproof's set-up."""
    places = PLACES[dialect]
    path = next((place for place in places if draft.read(place) is not None), places[0])
    text = draft.read(path) or ""
    known = CodeOwners(text, dialect)
    owners = list(given) or [name for group in known.groups(own[0]) for name in group]
    if not owners:
        return []
    lines = [
        f"{pattern} {' '.join(owners)}"
        for pattern, example in _patterns(view, [*own, path]).items()
        if not _is_owned(known.groups(example), given)
    ]
    if lines and dialect == "gitlab":  # a section adds to the others, and takes nothing from them
        draft.append(path, "\n".join([_HEADING, "[greenproof]", *lines, ""]), "who signs off")
    elif lines := [line for line in lines if line not in text.split("\n")]:
        draft.put(path, _inserted(text, lines), "who signs off")
    return owners


def _is_owned(groups: list[tuple[str, ...]], given: Sequence[str]) -> bool:
    return bool(groups) and {name.lower() for name in given} <= {name.lower() for g in groups for name in g}


def _inserted(text: str, lines: list[str]) -> str:
    """The last match wins: so after the line for every file, and before narrower ones, which stand."""
    old = text.removesuffix("\n").split("\n") if text else []
    ours = old.index(_HEADING) + 1 if _HEADING in old else 0
    at = max((n for n, line in enumerate(old, 1) if _CATCH_ALL.match(line)), default=0)
    if ours > at:  # a new owner joins those that an earlier run named
        at = next((n for n in range(ours, len(old)) if not old[n].strip()), len(old))
        earlier = {line.split()[0]: line.split()[1:] for line in old[ours:at]}
        joined = (dict.fromkeys([*line.split(), *earlier.get(line.split()[0], [])]) for line in lines)
        return "\n".join([*old[:at], *map(" ".join, joined), *old[at:], ""])
    block = [*[""] * bool(at), _HEADING, *lines, *[""] * bool(old[at:] and old[at].strip())]
    return "\n".join([*old[:at], *block, *old[at:], ""])


def _patterns(view: ChangeView, own: Sequence[str]) -> dict[str, str]:
    """Each pattern, with a path that it matches."""
    found: dict[str, str] = {}
    for path in sorted(view.change.head):
        folders = [folder for folder in ancestors(path) if folder and _is_for_tests(view, folder)]
        if folders:
            found.setdefault(f"/{_escaped(folders[-1])}/", path)
        elif view.roles.of(path) is not Role.SOURCE:
            name = path.rpartition("/")[2]
            named = (pattern for shape, pattern in _BY_NAME.items() if re.fullmatch(shape, name))
            found.setdefault(next(named, _pattern_of(path)), path)
    return found | {_pattern_of(path): path for path in own} | {"/.greenproof/": ".greenproof/x"}


def _is_for_tests(view: ChangeView, folder: str) -> bool:
    return view.roles.of(f"{folder}/x") is Role.SNAPSHOT


def _pattern_of(path: str) -> str:
    whole = next(
        (folder for folder in (".github/workflows/", ".github/actions/") if path.startswith(folder)), path
    )
    return f"/{_escaped(whole)}"


def _escaped(path: str) -> str:
    # GitHub has no way to write a bracket or a line break.
    return re.sub(r"[^\w./ +@-]", "?", path).replace(" ", "\\ ")
