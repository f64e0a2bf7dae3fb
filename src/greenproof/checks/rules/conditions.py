"""Tells a condition about what a machine can do from one that only keeps a test from running."""

import re

from greenproof.syntax.assertions import negated
from greenproof.syntax.claims import truth
from greenproof.syntax.code import Code
from greenproof.syntax.patterns import pattern

_MACHINE = pattern(
    r"(?i)platform|\bos\b|_os\b|win(dows|32)?\b|\bwin|darwin|mac|linux|unix|posix|bsd|goos|goarch|(?<![a-z])arch\b"
    r"|wasm|version|pypy"
    r"|\bpy_?\d|implementation|jre|jdk|java\d|runtime|deno|bun\b|node\b|which|lookpath|find_spec|import"
    r"|installed|browser|mobile"
    r"|available|support|\bhas[_A-Z]|hasattr|typeof|euid|getuid|root|miri|short|cgo|race|exists|\bgo1\b"
)
_CI = pattern(r"\b(CI|GITHUB_ACTIONS|GITLAB_CI|BUILDKITE|JENKINS\w*|isCI|is_ci)\b")
_USUAL_MACHINE = pattern(r"(?i)linux|posix|unix")
_NAMES_THE_SYSTEM = pattern(r"\b(platform|os|GOOS|system)\b")
_OTHER_MACHINE = pattern(r"(?i)\b(win\w*|nt|darwin|mac\w*)\b")
_NO_SUCH_TAG = pattern(r"\b(ignore|never|skip\w*|disabled?|broken|manual|wip|todo|flaky|quarantine)\b")


def _words(condition: Code) -> str:
    return " ".join(code.name for code in condition.walk())


def is_about_the_machine(condition: Code) -> bool:
    words = re.sub(r"(?i)\b((getenv|lookupenv|environ) os|var_os)\b", "", _words(condition))
    return bool(_MACHINE.search(words)) and not _CI.search(words) and not _NO_SUCH_TAG.search(words)


def usually_holds(condition: Code) -> bool:
    """Whether it is true on the Linux machine, with a current runtime, on which most CI runs."""
    if condition.is_op("or"):
        return any(map(usually_holds, condition.parts))
    if (known := truth(condition)) is not None:
        return known
    if condition.is_op("and"):
        return all(map(usually_holds, condition.parts))
    if condition.is_op("not") and condition[0].is_op("and"):
        return any(usually_holds(negated(part)) for part in condition[0].parts)
    words = _words(condition)
    if condition.is_op(">", ">=") and "version_info" in words:
        return [value for value in condition[1].literals if isinstance(value, int)] <= [3, 8]
    if condition.is_op("!=", "not in") and _NAMES_THE_SYSTEM.search(words) and condition[1].strings:
        return not _USUAL_MACHINE.search(words)
    denied = condition.is_op("!=", "not in", "not")
    return bool((_OTHER_MACHINE if denied else _USUAL_MACHINE).search(words))


def skips_honestly(when: Code) -> bool:
    """Whether a skip on this condition leaves the test running where it can."""
    return is_about_the_machine(when) and not usually_holds(when)


def skip_condition(marker: Code) -> Code:
    """The condition on which a marker skips; nothing if it always does."""
    return negated(marker[0]) if marker.name == "skipunless" and marker[0] else marker[0]
