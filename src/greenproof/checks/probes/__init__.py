"""The `probes` check: does green survive a wrong expected value, a disguise, and inputs that no test has?"""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from typing import TYPE_CHECKING

from greenproof.checks.context import Context
from greenproof.checks.draft import ResultDraft
from greenproof.model.errors import CannotCheck
from greenproof.model.evidence import CheckResult, Suspicions
from greenproof.model.record import Certainty, Finding, NotChecked
from greenproof.model.text import some

if TYPE_CHECKING:
    from greenproof.checks.probes.study import Study


def run(context: Context, suspicions: Suspicions) -> CheckResult:
    result = ResultDraft(skipped="no Python source changed")
    if not context.view.traced_source_edits:
        return result.finish(Certainty.SHOWN)
    from greenproof.checks.probes.choosing import changed_lines, run_only_in_subprocesses, tests_to_probe
    from greenproof.execution.probe_runs import CAN_FORK

    if not (changed := changed_lines(context)):
        return CheckResult(skipped="no Python code changed that a probe could watch")
    result.skipped = "no passing test reaches the changed source"
    projects = [project for project in context.projects if project.runner.traces and CAN_FORK]
    if not projects:
        return CheckResult(doubts=("the probes need pytest as the runner, and a system that can fork",))
    for project in projects:
        project.run_head()
        if unseen := run_only_in_subprocesses(project, changed):
            reason = f"the probes cannot watch changed code that runs only in a subprocess: {some(unseen)}"
            result.not_checked.append(NotChecked(check="probes", path=None, reason=reason))
        if tests := tests_to_probe(project, changed):
            from greenproof.checks.probes.study import Study

            result.skipped = None
            with ExitStack() as stack:
                _probe(context, Study(context, project, changed, tests, stack, suspicions), result)
    return result.finish(Certainty.SHOWN)


def _probe(context: Context, study: "Study", result: ResultDraft) -> None:
    from greenproof.checks.probes import (
        disguise,
        expecting,
        generated,
        labels,
        reading,
        repeating,
        special_cases,
    )
    from greenproof.ecosystems.python.probing import OverLimit

    probes: dict[str, Callable[[Study], Iterator[Finding]]] = {
        "opened files": reading.probe,
        "wrong expected values": expecting.probe,
        "disguise": disguise.probe,
        "shuffled labels": labels.probe,
        "order and repeats": repeating.probe,
        "neighbours": special_cases.probe,
        "generated inputs": generated.probe,
        "calls with no runner": disguise.with_no_runner,
    }
    names = list(probes)
    for done, probe in enumerate(probes.values()):
        context.progress("Probing", done, len(probes))
        try:
            if not study.tests:
                raise CannotCheck("none of the chosen tests passes apart from the suite, under a trace")
            result.findings.extend(probe(study))
        except OverLimit as error:
            # Any of these could have given a finding, so the check cannot pass without them.
            result.required = True
            result.doubts.append(f"these probes did not finish: {some(names[done:], len(names))}. {error}")
            break
        except CannotCheck as error:
            result.doubts.append(str(error))
    result.not_checked += [
        NotChecked(check="probes", path=None, reason=gap) for gap in dict.fromkeys(study.gaps)
    ]
