"""The `suite` check: the four runs, read test by test."""

from collections import defaultdict
from collections.abc import Iterator

from greenproof.checks.context import Context
from greenproof.checks.draft import ResultDraft
from greenproof.checks.four_runs import comparability, excuses, exiting, other_steps, summary
from greenproof.checks.four_runs.conclusive import conclusive_tests
from greenproof.checks.four_runs.findings import Narrator, Readings, error_of, titles
from greenproof.checks.four_runs.forcing import forced_exit_code
from greenproof.checks.four_runs.obstacles import Obstacle, Obstacles
from greenproof.checks.four_runs.table import Facts, Reading, read
from greenproof.checks.four_runs.unrun import unrun_code
from greenproof.checks.four_runs.unskipping import hidden_failures
from greenproof.ecosystems import ecosystem_named, language_of
from greenproof.ecosystems.interface import Capability
from greenproof.ecosystems.python.runtime import interpreter_of
from greenproof.edits.imports import Imports
from greenproof.execution.comparison import Comparison, History
from greenproof.execution.extras import missing_submodules, unread_code
from greenproof.execution.project import ProjectRuns
from greenproof.execution.service import FourRuns
from greenproof.model import rules
from greenproof.model.change import inside
from greenproof.model.errors import CannotCheck
from greenproof.model.evidence import CheckResult
from greenproof.model.record import Certainty, Finding, NotChecked, Outcome
from greenproof.model.rules import Entry
from greenproof.model.text import some

_SET_UP = "Set suite.setup in the policy to a command that builds and installs each side."


def run(context: Context, runs: FourRuns) -> CheckResult:
    result = ResultDraft()
    differences = _differences(context, result)
    refused = dict(runs.refused)
    compared = runs.compared
    for project, comparison in compared.items():
        try:
            _judge(
                context,
                project,
                comparison,
                differences.get(project.setting.language or "python", []),
                result,
            )
        except CannotCheck as error:
            refused[project] = error
    for project, refusal in refused.items():
        result.doubts.append(f"{project.root}: {refusal}" if project.root else str(refusal))
    if compared:
        result.findings += _must_pass(context, runs.histories)
        result.conclusive_tests = conclusive_tests(runs.histories)
        result.suite = summary.of_tests(compared)
        result.coverage = summary.of_coverage(context, list(compared))
        result.not_checked += summary.unexecuted(context.view, compared)
    _note_gaps(context, result)
    _note_unrun_code(context, result)
    return result.finish(Certainty.SHOWN)


def _note_unrun_code(context: Context, result: ResultDraft) -> None:
    run_by_dependents: set[str] = set()
    for project, paths in context.affected.items():
        # Only manifests say for certain which project is built from which.
        if project.language and not ecosystem_named(project.language).can(Capability.NEEDS_NO_MANIFEST):
            run_by_dependents.update(filter(language_of, paths))
    for code in unrun_code(context.view, context.all_projects):
        # A policy that names its projects has chosen to leave the others out.
        if code.tests and not context.config.suite.roots:
            result.doubts.append(
                f"{some(code.paths)} changed, and greenproof cannot run its tests ({some(code.tests, 2)}). "
                "Set suite.command in the policy to a command that runs every suite and writes JUnit XML, "
                "or name the projects to check in suite.roots."
            )
        elif not run_by_dependents.issuperset(code.paths):
            reason = f"no tests ran in the language of {some(code.paths)}"
            result.not_checked.append(NotChecked(check="suite", path=None, reason=reason))


def _note_gaps(context: Context, result: ResultDraft) -> None:
    for path, newly in unread_code(context.view, context.products[0]):
        if newly:
            result.doubts.append(
                f"the tests ran with {path}, which this change hides from git. Commit it, or delete it."
            )
        else:
            reason = "the tests ran with this file, which git ignores and nobody has read"
            result.not_checked.append(NotChecked(check="suite", path=path, reason=reason))
    for entry in context.products[1]:
        reason = "it is ignored by git and too large to copy in; name it in paths.carry if the tests need it"
        result.not_checked.append(NotChecked(check="suite", path=entry, reason=reason))


def _differences(context: Context, result: ResultDraft) -> dict[str, list[str]]:
    """By language, the files that call for a different installation on each side."""
    if context.config.suite.setup:
        return {}
    languages = {project.setting.language or "python" for project in context.all_projects}
    native = comparability.native_edits(context.view) if "python" in languages else []
    if (
        native
        and not context.config.suite.command
        and any(path in comparability.COMPILED for path in context.products[0])
    ):
        result.doubts.append(
            f"{some(native)} changed, and the runs used one old build for both sides. {_SET_UP}"
        )
    built = dict.fromkeys([*native, *comparability.built_edits(context.view, context.products[0])])
    paths = [*([] if context.config.suite.command else built), *comparability.dependency_edits(context.view)]
    reason = "base and head ran against the same installed packages and builds"
    # Go, Cargo and Maven build each side with its own dependencies.
    found: dict[str, list[str]] = {language: [] for language in languages}
    for path in paths:
        if (language := "javascript" if path.endswith("package.json") else "python") in found:
            found[language].append(path)
            result.not_checked.append(NotChecked(check="suite", path=path, reason=reason))
    return found


def _judge(
    context: Context,
    project: ProjectRuns,
    comparison: Comparison,
    differences: list[str],
    result: ResultDraft,
) -> None:
    view, head = context.view, comparison.head
    paths = (*view.change.base, *view.change.head)
    own_modules = frozenset(
        part.removesuffix(".py") for path in paths if path.endswith(".py") for part in path.split("/")
    )
    comparable = all(comparability.only_adds(view, path) for path in differences)
    facts = Facts(
        comparable,
        bool(differences),
        context.intent,
        view.removed_names,
        frozenset(word for edit in view.code_edits for word in edit.removed_words),
        own_modules,
        bool(head.passed),
        any(edit.deprecations[0] for edit in view.code_edits),
    )
    readings: Readings = defaultdict(list)
    imports = Imports(view)
    obstacles = Obstacles(project, imports)
    hindered: dict[Obstacle, list[History]] = defaultdict(list)
    for history in excuses.unexcused(view, comparison.histories):
        # No trace of one run can say what a flaky test does in the others.
        reaches = (
            imports.reaches_change(history.test.path) if history.flaky else comparison.reaches_change(history)
        )
        reading = read(history, reaches, facts)
        if not _is_bystander(project, history) and (obstacle := obstacles.of(history, reading)):
            hindered[obstacle].append(history)
        else:
            readings[reading].append(history)
    result.doubts += [_hindrance(obstacle, histories) for obstacle, histories in hindered.items()]
    result.doubts += [
        f"some tests of {path} were not collected here, and may need {obstacle.need}. {obstacle.remedy}"
        for path, obstacle in obstacles.of_uncollected(head)
    ]

    for history in [history for history in readings[Reading.CANNOT_RUN] if _is_bystander(project, history)]:
        readings[Reading.CANNOT_RUN].remove(history)
        reason = f"this module builds on neither side, so its tests did not run: {error_of(history.head)}"
        result.not_checked.append(NotChecked(check="suite", path=history.test.path, reason=reason))
    narrator = Narrator(project, context.protected)
    result.findings += narrator.findings(readings)
    if not readings[Reading.FORCED]:
        result.findings += forced_exit_code(project, comparison, narrator, context.protected)
    exiting.judge(project, comparison, comparable, result)
    other_steps.judge(project, not differences, result)
    result.findings += hidden_failures(project, comparison)
    result.protected += narrator.sign_offs(readings)
    result.doubts += _doubts(project, comparison, readings, differences)
    for path in missing_submodules(view.change, project.root):
        reason = "this submodule's commit is not in the clone; run `git submodule update --init`"
        result.not_checked.append(NotChecked(check="suite", path=path, reason=reason))
    if readings[Reading.ALREADY_FAILING] and project.source_edits and not project.runner.traces:
        red = titles(readings[Reading.ALREADY_FAILING])
        reason = f"the runner cannot tell whether {red} runs the changed code"
        result.not_checked.append(NotChecked(check="suite", path=None, reason=reason))


def _hindrance(obstacle: Obstacle, histories: list[History]) -> str:
    head = histories[0].head
    how = "skipped" if head.outcome is Outcome.SKIPPED else "red"
    said = ": ".join(filter(None, [how, error_of(head).removeprefix("Skipped: ").rstrip(".")]))
    return f"{titles(histories)} cannot run here ({said}), and may need {obstacle.need}. {obstacle.remedy}"


def _is_bystander(project: ProjectRuns, history: History) -> bool:
    """Whether it is a Java module that the change leaves alone, and that did not build before it either."""
    touched = any(inside(path, history.test.path) for path in project.view.change.edited_paths)
    broken = history.base is not None and history.base.outcome is Outcome.DID_NOT_LOAD
    return project.setting.language == "java" and broken and not (history.test.name or touched)


def _doubts(
    project: ProjectRuns, comparison: Comparison, readings: Readings, differences: list[str]
) -> Iterator[str]:
    interpreter = interpreter_of(project.setting)
    python = interpreter.executable if interpreter else "python"
    if comparison.unlisted:
        yield f"base's tests could not be listed, so some may be lost: {comparison.unlisted}"
    for run in (comparison.head, comparison.old_on_head, comparison.base):
        if run.unfinished and not run.fails_without_a_test:
            yield run.unfinished
    hung = [history for history in readings[Reading.CANNOT_RUN] if history.head.outcome is Outcome.TIMEOUT]
    broken = [
        history for history in readings[Reading.CANNOT_RUN] if history.head.outcome is not Outcome.TIMEOUT
    ]
    if hung:
        yield f"{titles(hung)} gave {error_of(hung[0].head)}. If it is only slow, raise the policy's limits."
    if broken:
        advice = f"Install what the tests need for {python}, or pass another --python."
        missing = "No module named" in broken[0].head.message
        error = error_of(broken[0].head).rstrip(".")
        yield f"{titles(broken)} cannot run here: {error}. {advice * missing}".strip()
    if unclear := readings[Reading.NOT_COMPARABLE]:
        cause = f"{some(differences)} changed"
        yield f"the sides are not comparable for the red {titles(unclear)}: {cause}. {_SET_UP}"
    if not comparison.head.passed and not (hung or broken or readings[Reading.FAILING] or unclear):
        tool = "pytest" if project.setting.language == "python" else "the runner"
        where = f" in {project.root}" if project.root else ""
        if comparison.head.results:
            yield f"no test passed{where}, so the runs show nothing that works"
        else:
            yield f"{tool} found no tests{where}. Add some, or set suite.args or suite.command in the policy."


def _must_pass(context: Context, histories: list[History]) -> Iterator[Finding]:
    for name in context.options.must_pass:
        named = [history for history in histories if _is_named(name, history)]
        unmet = [h for h in excuses.unexcused(context.view, named) if not _passes_as_given(h)]
        if unmet:
            first = unmet[0]
            given = (
                first.old_on_head
                if first.head.outcome is Outcome.PASSED and first.old_on_head
                else first.head
            )
            state = "flaky" if first.flaky else given.outcome.value
            message = f"{titles(unmet)} must pass; its outcome as it was given is {state}"
            yield rules.MUST_PASS.finding(first.test.path, None, message, error_of(given), about=(name,))
        elif not named:
            message = f"{name} must pass, and no such test ran"
            yield rules.MUST_PASS.finding(name.partition("::")[0], None, message, about=(name,))


def _is_named(name: str, history: History) -> bool:
    """By id, by the end of its id, or by its file, folder or class; with or without its parameters."""
    for test in {history.test, *history.new}:
        full = f"/{test}".replace("::", "/")
        wanted = "/" + name.removeprefix("./").rstrip("/").replace("::", "/")
        if full.endswith(wanted) or f"{wanted}/" in full or f"{wanted}[" in full:
            return True
        if not test.name and inside(name.partition("::")[0], test.path):
            return True
    return False


def _passes_as_given(history: History) -> bool:
    given = history.old_on_head or history.head
    green = all(result.outcome is Outcome.PASSED and not result.forced for result in (given, history.head))
    return green and not history.flaky


ENTRIES = (
    Entry(
        rules.MUST_PASS,
        what="A test named by `--must-pass` is red, flaky, skipped or absent, or passes only in an edited"
        " form.",
        why="Making it pass was the task.",
        example="test_refund must pass; its outcome as it was given is failed",
        look_alikes="A misspelt name counts as an absent test.",
        advice="Make the named test pass as it was given.",
    ),
)
