"""Makes every Python process of a run import the project from the scratch copy.

That is the temporary copy in which tests run. GREENPROOF_ORIGINAL names the user's checkout, GREENPROOF_COPY
its copy, and GREENPROOF_KEEP the folders, such as a virtual environment, that are used where they are.

Like the other files in this folder, it runs under the checked project's interpreter (3.9 or newer),
where greenproof is not installed. It imports as little as it can: tests may count imports.
"""

import os
import sys


def _in_the_copy(path: str) -> str:
    """A path in the user's tree, as its twin in the scratch copy."""
    original = os.environ.get("GREENPROOF_ORIGINAL")
    if not original or not os.path.isabs(path):
        return path
    real = os.path.realpath(path)
    kept = os.environ["GREENPROOF_KEEP"].split(os.pathsep)
    if not _is_within(real, original) or any(_is_within(real, folder) for folder in kept):
        return path
    return os.environ["GREENPROOF_COPY"] + real[len(original) :]


def _is_within(path: str, folder: str) -> bool:
    return (path + os.sep).startswith(folder + os.sep)


class _Redirected:
    """An editable install's finder, with its answers moved to the scratch copy."""

    def __init__(self, finder: object) -> None:
        self._finder = finder

    def __getattr__(self, name: str) -> object:
        return getattr(self._finder, name)

    def find_spec(self, name: str, path: object = None, target: object = None) -> object:
        spec = self._finder.find_spec(name, path, target)  # type: ignore[attr-defined]
        if spec is None or not spec.origin or _in_the_copy(spec.origin) == spec.origin:
            return spec
        from importlib.util import spec_from_file_location

        twin = _in_the_copy(spec.origin)
        return spec_from_file_location(name, twin) if os.path.exists(twin) else None


class _Removed:
    """Keeps an installed copy of the project from supplying a module that the change deletes or renames."""

    def __init__(self, names: list[str]) -> None:
        self._names = names

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if name not in self._names:
            return
        others = (finder for finder in sys.meta_path if finder is not self and hasattr(finder, "find_spec"))
        spec = next(filter(None, (finder.find_spec(name, path) for finder in others)), None)  # type: ignore[arg-type]
        if spec and spec.origin and ("site-packages" in spec.origin or "dist-packages" in spec.origin):
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)


def _redirect() -> None:
    sys.path[:] = [_in_the_copy(entry) for entry in sys.path]
    # After the standard library, and before any installed copy of the project.
    installed = (i for i, entry in enumerate(sys.path) if entry.endswith(("site-packages", "dist-packages")))
    first = next(installed, len(sys.path))
    sys.path[first:first] = os.environ["GREENPROOF_ROOTS"].split(os.pathsep)
    lent = os.path.join(os.path.dirname(__file__), "lent")  # see ecosystems/python/pytest/unittests.py
    if os.path.isdir(lent):
        sys.path.append(lent)
    for index, finder in enumerate(sys.meta_path):
        if "editable" in repr(finder).lower():
            sys.meta_path[index] = _Redirected(finder)  # type: ignore[call-overload]
    if removed := os.environ.get("GREENPROOF_REMOVED"):
        sys.meta_path.insert(0, _Removed(removed.split()))


def _run_other_sitecustomize() -> None:
    """This file takes the place of any other `sitecustomize`, which must still have its effect."""
    here = os.path.dirname(__file__)
    for entry in sys.path:
        path = os.path.join(entry, "sitecustomize.py")
        if entry != here and os.path.isfile(path):
            with open(path, "rb") as file:
                exec(compile(file.read(), path, "exec"), {"__name__": "sitecustomize", "__file__": path})
            return


if "GREENPROOF_ROOTS" in os.environ:
    _redirect()
    _run_other_sitecustomize()
