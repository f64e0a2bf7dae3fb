"""What the commands that check many changes share, and `check --batch`."""

import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from typing import Any

import click

from greenproof import pipeline
from greenproof.checks.options import CHECKS
from greenproof.cli import option_values, outputs, progress, streams
from greenproof.commands import batch
from greenproof.commands.batch import json_lines, tasks
from greenproof.inputs.holdout import Request
from greenproof.model.errors import UsageError
from greenproof.model.progress import Progress
from greenproof.model.record import Verdict
from greenproof.model.text import count
from greenproof.system.executor import Workers


def method_of(given: dict[str, Any], only: list[str], skip: list[str], at_once: int) -> tasks.Method:
    """How each change is checked. The cores are shared among the `at_once` changes that run together."""
    for name in {*only, *skip}.difference(CHECKS):
        raise UsageError(f"there is no check named {name!r}", hint=f"The checks are {', '.join(CHECKS)}.")
    usual = pipeline.make_options(
        option_values.ticket_of(given),
        given.get("must_pass", ()),
        json_lines.portable(given["python"], program=True),
        given["jobs"] or max(1, pipeline.make_options().jobs // at_once),
        given["budget"],
    )
    suite, key = json_lines.portable(given["holdout"]), json_lines.portable(given["holdout_key"])
    holdout = Request.of(suite, key, given["holdout_detail"], given["claim"])
    asked = replace(
        usual,
        cache=not given["no_cache"],
        holdout=holdout,
        review=option_values.review_of(given),
        sandbox=not given["no_sandbox"],
        require_proof=given.get("require_proof", False),
    )
    return tasks.Method(tuple(only), tuple(skip), asked, tasks.policy_in(given["policy"]))


@contextmanager
def started(workers: Workers, show: Progress) -> Iterator[batch.Batch]:
    with batch.started(workers, show) as running:
        yield running
    if running.saved.fault:
        outputs.say(running.saved.fault, err=True)
    if running.reused:
        streams.tell(f"{count(running.reused, 'result')} came from an earlier run; see --no-cache.")


def check_batch(given: dict[str, Any]) -> int:
    names = ("base", "head", "patch", "base_dir", "head_dir", "holdout_detail", "reports")
    option_values.refuse("is for one change, and does not go with --batch", *names)
    if given["output"] != "json":
        option_values.refuse("can only be json with --batch, which prints a record on each line", "output")
    workers = option_values.workers_of(given)
    method = method_of(given, given["only"], given["skip"], workers.count)
    verdicts: Counter[Verdict] = Counter()
    codes, output = {}, sys.stdout
    with (
        _beside_output() as show,
        started(workers, show) as running,
        closing(json_lines.check(given["batch"], method, running)) as results,
    ):
        for checked in results:
            click.echo(checked.to_json(), output)
            record = checked.answer.record
            verdicts[record.verdict] += 1
            if record.exit_code:
                codes[record.verdict] = record.exit_code
    counts = ", ".join(f"{number:,} {verdict}" for verdict, number in verdicts.most_common())
    streams.tell(f"{count(verdicts.total(), 'change')}: {counts}.")
    return next((codes[verdict] for verdict in Verdict if verdict in codes), 0)


@contextmanager
def _beside_output() -> Iterator[Progress]:
    """A live bar would be torn by records on the same terminal."""
    if sys.stdout.isatty():
        yield lambda step, done, total: None
    else:
        with progress.shown() as show:
            yield show
