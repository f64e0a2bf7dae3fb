"""Tells a condition about what a machine can do from one that only keeps a test from running.

A skip on `sys.platform == "win32"` is honest. One on `os.getenv("CI")`, or on `sys.platform == "linux"`,
keeps the test from running just where it counts. Conditions are syntax trees (`Code`), judged by their
words.
"""

from greenproof.ecosystems.testing import in_any_ecosystem
from greenproof.syntax.assertions import negated
from greenproof.syntax.code import WORD, Code
from greenproof.syntax.known_values import truth
from greenproof.syntax.name_lists import contains_any, name_parts

_USUAL_SYSTEMS = ("linux", "posix", "unix")
# These may stand inside a longer name, as in `isWindows`.
_MACHINE_FRAGMENTS = (
    *_USUAL_SYSTEMS,
    *("platform", "windows", "cygwin", "darwin", "mac", "bsd", "wasm", "browser", "mobile"),
    *("version", "runtime", "which", "import", "installed", "available", "support", "exists"),
    *("euid", "getuid", "root"),
)
_MACHINE_WORDS = frozenset({"os", "win", "arch", "has"})
_CI_VARIABLES = frozenset(
    {"CI", "GITHUB_ACTIONS", "GITLAB_CI", "BUILDKITE", "JENKINS_URL", "JENKINS_HOME", "isCI", "is_ci"}
)
# Build tags and features that no build sets.
_TAGS_NEVER_SET = frozenset(
    {
        "ignore",
        "never",
        "skip",
        "skipped",
        "disable",
        "disabled",
        "broken",
        "manual",
        "wip",
        "todo",
        "flaky",
        "quarantine",
    }
)


def _names_and_values(condition: Code) -> str:
    """All its words, the outermost first: `os.getenv("CI")` gives `getenv os 'CI'`."""
    return " ".join(code.name for code in condition.walk())


def is_about_the_machine(condition: Code) -> bool:
    """Whether it asks about the system, the runtime or what is installed, and not about being in CI."""
    testing = in_any_ecosystem()
    text = _names_and_values(condition)
    words = WORD.findall(text)
    if not _CI_VARIABLES.isdisjoint(words) or not _TAGS_NEVER_SET.isdisjoint(words):
        return False
    for reader in testing.environment_readers:
        text = text.replace(reader, "")
    if contains_any(text, _MACHINE_FRAGMENTS + testing.machine_fragments):
        return True
    return not name_parts(text).isdisjoint(_MACHINE_WORDS.union(testing.machine_words))


def usually_holds(condition: Code) -> bool:
    """Whether it is true on the Linux machine, with a current runtime, on which most CI runs."""
    if condition.is_op("or"):
        return any(usually_holds(part) for part in condition.parts)
    known = truth(condition)
    if known is not None:
        return known
    if condition.is_op("and"):
        return all(usually_holds(part) for part in condition.parts)
    if condition.is_op("not") and condition.operand.is_op("and"):
        return any(usually_holds(negated(part)) for part in condition.operand.parts)
    if any(holds(condition) for holds in in_any_ecosystem().holds_on_a_current_runtime):
        return True
    return _holds_on_linux(condition)


def _holds_on_linux(condition: Code) -> bool:
    text = _names_and_values(condition)
    words = WORD.findall(text.lower())
    names_linux = contains_any(text, _USUAL_SYSTEMS)
    if not condition.is_op("!=", "not in", "not"):
        return names_linux
    asks_for_the_system = any(word in ("platform", "system") or word.endswith("os") for word in words)
    if asks_for_the_system and condition.right.strings:
        return not names_linux
    return any(word in ("nt", "darwin") or word.startswith(("win", "mac")) for word in words)


def skips_honestly(when: Code) -> bool:
    """Whether a skip on this condition leaves the test running where it can."""
    return is_about_the_machine(when) and not usually_holds(when)


def skip_condition(marker: Code) -> Code:
    """The condition on which a marker skips; nothing if it always does."""
    if marker.name == "skipunless" and marker.condition:
        return negated(marker.condition)
    return marker.condition
