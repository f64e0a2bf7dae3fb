"""The Python modules that a change deletes or renames, which an installed copy must not stand in for."""

import posixpath
import re

from greenproof.ecosystems.python import module_path
from greenproof.edits.view import ChangeView
from greenproof.model.change import ancestors, inside, lines_of

_DECLARES_DEPENDENCIES = re.compile(
    r"(requirements[^/]*(/[^/]*)?\.txt|pyproject\.toml|setup\.(py|cfg)|Pipfile)$"
)


def removed_modules(view: ChangeView, root: str) -> tuple[str, ...]:
    """Their import names. A vendored library that gives way to a declared one is not among them."""
    base = view.change.base
    names: set[str] = set()
    for path in view.change.edited_paths:
        if not path.endswith(".py") or path in view.change.head:
            continue
        package_top = next(
            f for f in ancestors(path) if not f or posixpath.join(f, "__init__.py") not in base
        )
        tops = [top for top in (posixpath.join(root, "src"), root) if inside(path, top)][:1]
        if package_top != posixpath.dirname(path):
            tops.append(package_top)
        names.update(module_path(posixpath.relpath(path, top or ".")).replace("/", ".") for top in tops)
    declared = _newly_declared(view)
    return tuple(sorted(name for name in names if name.partition(".")[0].lower() not in declared))


def _newly_declared(view: ChangeView) -> set[str]:
    def words(lines: list[bytes]) -> set[str]:
        return set(re.findall(r"\w+", b" ".join(lines).decode(errors="replace").lower().replace("-", "_")))

    edits = (edit for edit in view.change.edits if _DECLARES_DEPENDENCIES.search(edit.path))
    return {word for edit in edits for word in words(lines_of(edit.new)) - words(lines_of(edit.old))}
