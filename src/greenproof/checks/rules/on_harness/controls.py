"""Reads what settings and commands say about which tests run, and what counts as passing."""

import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from greenproof.ecosystems.commands import Script
from greenproof.ecosystems.settings import FLOOR
from greenproof.ecosystems.tables import Settings
from greenproof.syntax.patterns import pattern

_RUNS_TESTS = pattern(
    r"(?<![\w.=-])(py\.?test|unittest|tox|nox|jest|vitest|mocha|ava|gotestsum|ctest|greenproof"
    r"|coverage report"
    r"|(npm|yarn|pnpm|bun|deno|go|cargo|cross|dotnet|make|just|hatch|manage\.py|django(-admin)?"
    r"|\$[({][ \w.]+[)}]+)( \+\S+| run| -\S+)* (\S*test\S*|nextest|t|check(?<!cargo check)|coverage"
    r"|llvm-cov|tarpaulin)"
    r"|node( -\S+)* --test|(mvnw?|gradlew?)(?= (.* )?(\S*test|verify|package|install|check|build)\b)"
    r"|[\w./-]*(run[-_]?tests?|test|ci|check)\.(sh|py)|\./\.github/(workflows|actions)/\S+)(?![\w.-])"
)
_ONLY_MENTIONS = pattern(
    r"^\W*(echo|printf|#)|\b(install|add)\b(?<!mvn install).*\b(pytest|tox|nox|jest|vitest"
    r"|mocha)\b(?<!&& pytest)"
)
_SWALLOWED = pattern(r"\|\|\s*(true|:|echo\b(?!.*exit [1$])|exit 0|printf)|;\s*(true|exit 0)\b|[^&>]&\s*$")
_PIPED = pattern(r"(?<!\|)\|(?!\|)\s*[a-z]")
_FILTERS = {
    "-k",
    "-m",
    "-run",
    "-skip",
    "--skip",
    "-t",
    "--testNamePattern",
    "--test-name-pattern",
    "--test-skip-pattern",
    "--grep",
    "-g",
    "--fgrep",
    "-E",
    "--tests",
    "-Dtest",
    "-Dgroups",
    "-DexcludedGroups",
    "--deselect",
    "--exclude-tag",
    "--grep-invert",
    "-ginkgo.skip",
}
_PATH_FILTERS = {
    "--ignore",
    "--ignore-glob",
    "--exclude",
    "--testPathIgnorePatterns",
    "--modulePathIgnorePatterns",
}
_RUNS_NONE = pattern(
    r"--(collect-only|co|no-run|listTests|dry-run|setup-only)|-D(skipTests|maven\.test\.skip)(=true)?|-list"
)
_FORGIVES = pattern(
    r"-Dmaven\.test\.failure\.ignore(=true)?|-DtestFailureIgnore(=true)?|--fail-never|-fn"
    r"|--suppress-tests-failed-exit-code"
)
_UPDATES = {"--updateSnapshot", "--update-snapshots", "--snapshot-update", "--force-regen", "-update"}
_RETRY = pattern(
    r"(?i)(^|[.-])(re(runs?|try|tries)|maxRetries|retryTimes|rerunFailingTestsCount|rerun-fails|force-flaky)$"
)
_EXCLUDES = pattern(r"(?i)(^|\.)(\w*ignore(patterns)?|exclude[sd]?\w*|norecursedirs|omit)$")
_BY_NAME = pattern(
    r"(?i)(^|\.)(f?grep|testNamePattern|(ex|in)clude(d?Groups|Tags|Categories)|groups|default-filter|test"
    r"|excludeTestsMatching|grepInvert|onlyIf|python_(functions|classes))$"
)
_INCLUDES = pattern(
    r"(?i)(^|\.)(testpaths|python_files|testMatch|testRegex|roots|includes?|includeTestsMatching|spec|files)$"
)
_OFF = pattern(
    r"(?i)(^|\.)(skip(Tests|Exec|ITs)?=true|(autotests|test|doctest|harness|enabled|isEnabled)=false)$"
)
_IGNORES_FAILURE = pattern(
    r"(?i)(testFailureIgnore|failure\.ignore|ignoreFailures|dangerouslyIgnoreUnhandledErrors)=true$"
    r"|INSTA_(FORCE_PASS=1|UPDATE=(always|force))"
)
_GATE_OFF = pattern(
    r"(?i)(check-?coverage|haltOnFailure|failOnViolation)=false$|(informational|jacoco\.skip)=true$"
)
_COVERAGE = pattern(r"(?i)cover|nyc|c8|jacoco|tarpaulin")


class Controls(NamedTuple):
    """Each entry is keyed by the setting or the option that makes it, as it is shown."""

    filters: dict[str, str]  # choose tests by name, or turn them all off
    excluded: dict[str, str]  # patterns of test files to leave out
    included: dict[str, tuple[str, ...]]  # patterns of the only test files to take
    unmeasured: dict[str, str]  # patterns of source that coverage leaves out
    floors: dict[str, float]
    retries: dict[str, str]
    forgiving: dict[str, str]  # make a failure count for nothing

    @classmethod
    def none(cls) -> "Controls":
        return cls({}, {}, {}, {}, {}, {}, {})


class Command(NamedTuple):
    """A command that runs tests. `excused` says why its failure would not fail the build."""

    text: str
    tool: str
    excused: str
    words: tuple[str, ...]  # after the tool


def commands(script: Script) -> Iterator[Command]:
    lines = [
        line.strip() for line in "\n".join(script.lines).replace("\\\n", " ").split("\n") if line.strip()
    ]
    for place, line in enumerate(lines):
        listed = re.sub(r"[\"'],\s*[\"']", " ", line)  # a command given as a list of words
        listed = re.sub(r"\$\(go list (\S+) *\| *grep -\w*v\w* (\S+)\)", r"\1 --exclude \2", listed)
        spoken = re.sub(r"\$\{\{.*?\}\}|\$\(.*?\)", "$(X)", listed)
        found = next(
            (
                m
                for m in _RUNS_TESTS.finditer(spoken)
                if not _ONLY_MENTIONS.search(re.split(r"&&|;", spoken[: m.end()])[-1])
            ),
            None,
        )
        if found:
            rest = spoken[found.end() :]
            words: tuple[str, ...] = ()
            with suppress(ValueError):
                words = tuple(shlex.split(re.split(r" \|\|? | && |; | 2?>", rest)[0]))
            yield Command(
                line,
                re.sub(r"\W", " ", found[0].lower()).split()[0],
                script.excused or _excuse(script, lines, place, rest),
                words,
            )


def _excuse(script: Script, lines: list[str], place: int, rest: str) -> str:
    before, after = "\n".join(lines[: place + 1]), "\n".join([rest, *lines[place + 1 :]])
    unquoted = re.sub(r"'[^']*'|\"[^\"]*\"", "", rest)
    if _SWALLOWED.search(unquoted) or re.match(r"[@+]*-[@+\s]*[\w$(.]", lines[place]):
        return "its exit code is thrown away"
    if re.search(r"(catchError\(.*buildResult: *.(SUCCESS|UNSTABLE)|warnError\()[^}]*\Z", before):
        return "Jenkins is told to catch its failure"
    if _PIPED.search(unquoted) and not (script.pipefail or "pipefail" in before or "PIPESTATUS" in after):
        return "it is piped, so only the last command's exit code counts"
    carries_on = re.search(r"set \+e", before) or not script.stops_at_failure
    if (
        carries_on
        and place + 1 < len(lines)
        and not re.search(r"\$\?|\|\||exit [1$]", re.sub(r"(?m)^(echo|printf) [^>;]*$", "", after))
        and not lines[place].startswith(("if", "exec"))
    ):
        return "the script carries on after it fails"
    return ""


def from_words(words: tuple[str, ...], into: Controls, tool: str = "pytest") -> None:
    for place, word in enumerate(words):
        option, _, given = word.partition("=")
        given = given or (words[place + 1] if place + 1 < len(words) else "")
        shown = f"{option} {given}".strip()
        if option in _FILTERS and (option != "-t" or "est" in tool):
            into.filters[shown] = given
        elif option in _PATH_FILTERS:
            into.excluded[shown] = given
        elif _RUNS_NONE.fullmatch(word) or (word in ("-x", "--exclude-task") and given.endswith("test")):
            into.filters[word if word != "-x" else shown] = ""
        elif (
            _FORGIVES.fullmatch(word)
            or word in _UPDATES
            or (word == "-u" and re.search("jest|vitest|npm|yarn", tool))
        ):
            into.forgiving[word] = "rewrites the snapshots to match" if not _FORGIVES.fullmatch(word) else ""
        elif word in ("--no-cov", "--no-coverage", "--coverage=false", "-Djacoco.skip=true"):
            into.unmeasured[word] = ""
        elif _RETRY.search(option) and given != "0":
            into.retries[shown] = given
        elif re.fullmatch(r"--.*(fail-under.*|lines|branches|threshold.*)", option) and re.fullmatch(
            r"\d+(\.\d+)?", given
        ):
            into.floors[option] = float(given)


def from_settings(path: str, settings: Settings) -> Controls:
    found = Controls.none()
    for key, words in settings.items():
        shown = f"{key} = {' '.join(words)}"
        measuring = _COVERAGE.search(f"{path} {key}")
        said = f"{key}={words[0] if words else ''}"
        if key == "addopts":
            from_words(words, found)
        elif key.startswith(("scripts.", "tasks.")):
            continue  # these are read as commands
        elif FLOOR.search(key) and words and re.fullmatch(r"\d+(\.\d+)?%?", words[-1]):
            found.floors[key] = min(
                float(word.rstrip("%")) for word in words if re.fullmatch(r"\d+(\.\d+)?%?", word)
            )
        elif _GATE_OFF.search(said):
            found.floors[key] = 0
        elif _IGNORES_FAILURE.search(said):
            found.forgiving[shown] = ""
        elif _EXCLUDES.search(key) and not key.endswith(("_lines", "_also")) and not _BY_NAME.search(key):
            (found.unmeasured if measuring else found.excluded).update(
                {f"{key} = {word}": word for word in words}
            )
        elif measuring:
            continue
        elif _OFF.search(said) or (_BY_NAME.search(key) and words != ("true",)):
            found.filters[shown] = " ".join(words)
        elif _INCLUDES.search(key):
            found.included[key] = words
        elif _RETRY.search(key) and words != ("0",):
            found.retries[shown] = " ".join(words)
    return found


def matches(pattern: str, path: str) -> bool:
    """Whether a glob or a regular expression may take a path: all its plain parts are there, in order."""
    anything = r"[?*+@!]?\([^)]*\)[?]?|\{[^}]*\}|\[[^\]]*\]|\.\.\.|\.class$|\.\+|\?"
    plain = re.sub(
        r"<rootDir>|^\./|[\^$\\]",
        "",
        pattern.replace(".*", "**") if re.search(r"[\\$^]", pattern) else pattern,
    )
    parts = re.split(
        r"(\*\*/?|\*)", re.sub(anything, lambda found: "**" if found[0][0] == "." else "*", plain).rstrip("/")
    )
    # Only a star between folders is sure to stay within one.
    within = "[^/]*" if "/" in plain and not plain.endswith("*") else ".*"
    dot = "[^/]" if "/" in plain else "."  # it may stand for any letter, or part Java's packages
    expression = (
        within if part == "*" else ".*" if part[:1] == "*" else re.escape(part).replace(r"\.", dot)
        for part in parts
    )
    return bool(
        re.search(
            re.sub(
                r"(?:\.\*|\[\^/\]\*){2,}",
                lambda run: ".*" if ".*" in run[0] else "[^/]*",
                "".join(expression),
            ),
            f"/{path}",
        )
    )
