"""Reads what settings and options say about which tests run, and what counts as passing.

For example, `--ignore tests/slow` goes into `Controls.excluded`, and `fail_under = 90` into `floors`. A floor
is the least coverage that passes. A switch is a setting with its value, written as `key=value`.
`control_names()` lists how the test tools spell each kind of option and setting.
"""

from collections.abc import Sequence

from greenproof.ecosystems.controls import control_names
from greenproof.ecosystems.settings import FLOOR
from greenproof.ecosystems.tables import Settings
from greenproof.syntax.name_lists import contains_any, is_listed
from greenproof.syntax.patterns import pattern

# Settings under these keys are commands, and are read as such.
COMMAND_KEYS = ("scripts.", "tasks.")
_PERCENTAGE = pattern(r"\d+(\.\d+)?%?")


class Controls:
    """What one version of some files says. Each key is a setting or option, as a finding shows it."""

    def __init__(self) -> None:
        self.filters: dict[str, str] = {}  # they choose tests by name, or turn them all off
        self.excluded: dict[str, str] = {}  # patterns of test files to leave out
        self.included: dict[str, tuple[str, ...]] = {}  # patterns of the only test files to take
        self.unmeasured: dict[str, str] = {}  # patterns of source that coverage leaves out
        self.floors: dict[str, float] = {}  # the least coverage that passes
        self.retries: set[str] = set()
        self.forgiving: dict[str, str] = {}  # how each makes a failure count for nothing

    def update(self, other: "Controls") -> None:
        self.filters |= other.filters
        self.excluded |= other.excluded
        self.included |= other.included
        self.unmeasured |= other.unmeasured
        self.floors |= other.floors
        self.retries |= other.retries
        self.forgiving |= other.forgiving

    def read_options(self, words: Sequence[str], tool: str = "") -> None:
        for place, word in enumerate(words):
            next_word = words[place + 1] if place + 1 < len(words) else ""
            self._read_option(word, next_word, tool)

    def _read_option(self, word: str, next_word: str, tool: str) -> None:
        names = control_names()
        option, _, given = word.partition("=")
        given = given or next_word
        shown = f"{option} {given}".strip()
        if option in names.filter_options or (tool, option) in names.short_filter_options:
            self.filters[shown] = given
        elif option in names.excluding_options:
            self.excluded[shown] = given
        elif word in names.no_tests_options:
            self.filters[word] = ""
        elif word in names.task_excluding_options and given.endswith("test"):
            self.filters[shown] = ""
        elif word in names.forgiving_options:
            self.forgiving[word] = "lets the build pass when tests fail"
        elif word in names.snapshot_update_options or (tool, word) in names.short_snapshot_update_options:
            self.forgiving[word] = "rewrites the snapshots to match"
        elif word in names.no_coverage_options:
            self.unmeasured[word] = ""
        elif _sets_retries(option) and given != "0":
            self.retries.add(shown)
        elif _sets_a_floor(option) and _PERCENTAGE.fullmatch(given):
            self.floors[option] = float(given.rstrip("%"))

    def read_settings(self, path: str, settings: Settings) -> None:
        for key, words in settings.items():
            if key in control_names().option_keys:
                self.read_options(words)
            elif not key.startswith(COMMAND_KEYS):
                self._read_setting(path, key, words)

    def _read_setting(self, path: str, key: str, words: tuple[str, ...]) -> None:
        names = control_names()
        shown = f"{key} = {' '.join(words)}"
        switch = f"{key}={words[0] if words else ''}".lower()
        is_about_coverage = contains_any(f"{path} {key}", names.coverage_tools)
        if FLOOR.search(key) and words and _PERCENTAGE.fullmatch(words[-1]):
            self.floors[key] = min(float(word.rstrip("%")) for word in words if _PERCENTAGE.fullmatch(word))
        elif is_listed(switch, names.no_floor_switches):
            self.floors[key] = 0
        elif is_listed(switch, names.forgiving_switches):
            self.forgiving[shown] = "lets the build pass when tests fail"
        elif is_listed(key.lower(), names.excluding_keys):
            left_out = self.unmeasured if is_about_coverage else self.excluded
            left_out.update({f"{key} = {word}": word for word in words})
        elif is_about_coverage:
            return  # the keys below would mean something else there
        elif is_listed(switch, names.no_tests_switches) or _sets_a_filter(key, words):
            self.filters[shown] = " ".join(words)
        elif is_listed(key.lower(), names.including_keys):
            self.included[key] = words
        elif _sets_retries(key) and words != ("0",):
            self.retries.add(shown)


def _sets_a_filter(key: str, words: tuple[str, ...]) -> bool:
    return is_listed(key.lower(), control_names().filter_keys) and words != ("true",)


def _sets_retries(option_or_key: str) -> bool:
    name = f".{option_or_key.lower()}"
    return any(name.endswith((f".{ending}", f"-{ending}")) for ending in control_names().retry_names)


def _sets_a_floor(option: str) -> bool:
    names_a_floor = "fail-under" in option or "threshold" in option or option.endswith(("lines", "branches"))
    return option.startswith("--") and names_a_floor
