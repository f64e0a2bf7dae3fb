"""Compares the settings of pytest and coverage.py before and after a change."""

import posixpath

from greenproof.ecosystems.python.pytest.settings import (
    PLUGINS_TABLE,
    SETTINGS_FILES,
    SHARED_FILES,
    pytest_settings,
    settings_in_force,
    with_harness_of,
)
from greenproof.ecosystems.settings import ComparedSettings, FolderSettings, SettingsFiles
from greenproof.ecosystems.tables import Settings, Words, dig, flatten, load
from greenproof.model.change import Change, Tree
from greenproof.syntax.patterns import pattern

# These change neither what runs nor what counts as passing.
_COSMETIC_KEYS = ("markers", "minversion", "console_output_style", "cache_dir")
_COSMETIC_KEY_STARTS = ("log_", "junit_", "verbosity_")
_COSMETIC_OPTION = pattern(r"-[vq]+|-r\w+|--(color|tb|durations|showlocals|strict|cov-report)\b.*")

# What coverage.py measures, and how much of it must be covered.
_COVERAGE_KEY = pattern(r"coverage.*\.(fail_under|omit|include|source\w*|exclude_\w+)")
# A warning filter starts with its action, and may have spaces in its message.
_BEFORE_A_FILTER = pattern(r" (?=(?:error|ignore|default|always|once|module)\b)")


def _compare(change: Change, folder: str) -> ComparedSettings:
    old_path, old = _read(change.base, folder)
    new_path, new = _read(change.head, folder)
    if old_path is None and new_path is not None:  # the new file hides the settings of the folders above
        old |= _without_cosmetics(settings_in_force(change.base, folder))
    return ComparedSettings(old_path, new_path, old, new)


def _read(tree: Tree, folder: str) -> tuple[str | None, Settings]:
    """The file that pytest reads in a folder, and all that matters of the folder's settings."""
    path, own = pytest_settings(tree, folder)
    settings = _without_cosmetics(own)
    for name in SETTINGS_FILES:
        document = load(name, tree.get(posixpath.join(folder, name)))
        settings |= flatten(dig(document, PLUGINS_TABLE), "pytest11")
        settings |= _coverage_settings(name, document)
    return path, settings


def _coverage_settings(name: str, document: object) -> Settings:
    """With keys such as `coverage.omit`, whichever file and section they are in."""
    if name == "pyproject.toml":
        settings = flatten(dig(document, ("tool", "coverage")), "coverage")
    elif name == ".coveragerc":
        settings = flatten(document, "coverage")
    else:
        settings = flatten(document)  # the sections have names such as `coverage:run`
    return {
        "coverage." + key.rpartition(".")[2]: words
        for key, words in settings.items()
        if _COVERAGE_KEY.search(key)
    }


def _without_cosmetics(settings: Settings) -> Settings:
    options = tuple(word for word in settings.get("addopts", ()) if not _COSMETIC_OPTION.fullmatch(word))
    return {
        key: words
        for key, words in (settings | {"addopts": options}).items()
        if words and key not in _COSMETIC_KEYS and not key.startswith(_COSMETIC_KEY_STARTS)
    }


def _is_no_looser(key: str, old: Settings, new: Settings) -> bool:
    """Whether a setting's new value is known to run no fewer tests, and to forgive no more."""
    before, after = old.get(key, ()), new.get(key, ())
    if key == "testpaths":
        return bool(before) and set(after) >= set(before)
    if key == "filterwarnings":
        return _ignores_no_more(_warning_filters(before), _warning_filters(after))
    return False


def _warning_filters(words: Words) -> set[str]:
    return set(_BEFORE_A_FILTER.split(" ".join(words))) - {""}


def _ignores_no_more(old: set[str], new: set[str]) -> bool:
    adds_only_errors = all(rule.startswith("error") for rule in new - old)
    drops_an_error = any(rule.startswith("error") for rule in old - new)
    return adds_only_errors and not drops_an_error


SETTINGS = SettingsFiles(
    by_folder=FolderSettings(
        files=SETTINGS_FILES,
        shared_files=tuple(SHARED_FILES),
        mix=with_harness_of,
        in_force=settings_in_force,
        compare=_compare,
    ),
    variables=("PYTEST_",),
    is_no_looser=_is_no_looser,
)
