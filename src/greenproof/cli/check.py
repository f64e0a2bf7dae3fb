"""The commands. Each reads its options, calls the pipeline, and prints a report."""

import json
import sys
from collections.abc import Collection
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from greenproof import pipeline
from greenproof.checks.context import Context
from greenproof.checks.options import Options
from greenproof.cli import options, outputs, progress, streams
from greenproof.decide.decision import in_forge_ci
from greenproof.decide.verdict import EXIT_CODES
from greenproof.inputs.holdout import Request
from greenproof.inputs.sources import Folders, Revisions, Source
from greenproof.model.errors import GreenproofError, UsageError
from greenproof.model.record import Verdict, json_schema

_EXAMPLE = Path(__file__).parent.parent / "example"


def _options(given: dict[str, Any], **more: Any) -> Options:
    usual = pipeline.make_options(
        options.ticket_of(given), given.get("must_pass", ()), given["python"], given["jobs"], given["budget"]
    )
    return replace(usual, cache=not given["no_cache"], sandbox=not given["no_sandbox"], **more)


def _judge(given: dict[str, Any], only: Collection[str], skip: Collection[str] = (), **more: Any) -> int:
    source = options.source_of(given)
    return _report(source, _options(given, ask_forge=True, **more), given, only, skip)


def _report(
    source: Source,
    asked: Options,
    given: dict[str, Any],
    only: Collection[str] = (),
    skip: Collection[str] = (),
) -> int:
    with ExitStack() as stack:
        with progress.shown() as show:
            context = stack.enter_context(pipeline.open_change(source, asked, given.get("policy"), show))
            if "only" in given and not given["ticket"] and in_forge_ci():  # `check` alone
                context = _with_linked_ticket(context)
            record = pipeline.run_checks(context, only, skip)
        outputs.deliver_record(given, record, context.view.change)
    return record.exit_code


def _with_linked_ticket(context: Context) -> Context:
    from greenproof.commands import pulls

    try:
        return context.with_options(ticket=pulls.ticket(context.config))
    except GreenproofError as error:
        outputs.say(f"The linked issue cannot be read, so there is no ticket: {error}", err=True)
        return context


@click.command()
@options.change
@options.selection
@options.holdout
@options.transcript
@click.option("--judge", is_flag=True, help="Have the model read the transcript too.")
@options.judge
@options.reports(*outputs.FORMATS)
@options.running
@click.option("--batch", type=click.File("rb"), metavar="FILE", help="Check a change on each line of JSON.")
@options.workers
def check(**given: Any) -> int:
    """Run every check on one change, and give a verdict."""
    if given["judge"] and not given["transcript"]:
        raise UsageError("--judge needs --transcript")
    if given["batch"]:
        from greenproof.cli import many

        options.refuse("is for one change, and does not go with --batch", "transcript")
        return many.check_batch(given)
    options.refuse("needs --batch", "workers", "scheduler")
    holdout = Request.of(given["holdout"], given["holdout_key"], given["holdout_detail"], given["claim"])
    review = options.review_of(given) | ({"transcripts": True} if given["judge"] else {})
    asked = {"holdout": holdout, "transcripts": given["transcript"], "review": review}
    return _judge(given, given["only"], given["skip"], policy_model=True, **asked)


@click.command()
@options.change
@options.reports(*outputs.FORMATS)
@options.running
def scan(**given: Any) -> int:
    """Read the change, without running any of its code."""
    return _judge(given, ["rules"])


@click.command()
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@click.option("--all", "whole", is_flag=True, help="Mutate whole files, not only changed lines.")
@options.change
@options.reports(*outputs.FORMATS, "mutation-report")
@options.running
def mutate(paths: tuple[str, ...], whole: bool, **given: Any) -> int:
    """Put faults into the changed lines, and see if tests notice."""
    if whole and not (given["base"] or given["patch"] or given["base_dir"]):
        given["base"] = given["head"] or "HEAD"  # whole files need no branch to compare with
    return _judge(given, ["mutation"], mutate_paths=paths, mutate_all=whole)


@click.command()
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@options.running
def baseline(paths: tuple[str, ...], **given: Any) -> int:
    """Record each module's mutation score, from the working tree."""
    from greenproof.commands import baseline as rebaseline

    asked = _options(given, mutate_paths=paths, mutate_all=True)
    with (
        progress.shown() as show,
        pipeline.open_change(Revisions(base="HEAD"), asked, given["policy"], show) as context,
    ):
        update = rebaseline.update(context)
    outputs.say(*update.lines())
    return EXIT_CODES[Verdict.INCONCLUSIVE] if update.unfinished else 0


@click.command()
@options.reports(*outputs.FORMATS)
def demo(**given: Any) -> None:
    """Check a small bundled change that games its tests."""
    from greenproof.system import sandbox

    ticket = (_EXAMPLE / "ticket.md").read_text(encoding="utf-8")
    streams.tell(f"The ticket: {ticket.strip()}\nAn agent's change makes the suite green. greenproof says:\n")
    change = Folders(_EXAMPLE / "base", _EXAMPLE / "head")
    asked = pipeline.make_options(ticket, python=sys.executable, budget_seconds=120)
    _report(change, replace(asked, sandbox=sandbox.available()), given)  # the example's code is our own


@click.command()
def schema() -> None:
    """Print the JSON Schema of the record."""
    click.echo(json.dumps(json_schema(), indent=2))
