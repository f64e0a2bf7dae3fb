"""The `audit` command."""

import shutil
import sys
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from greenproof.cli import options, outputs, progress
from greenproof.errors import UsageError

if TYPE_CHECKING:
    from greenproof.audit import Audit
    from greenproof.audit.acceptance import Acceptance

_FORMATS = ("text", "json", "csv", "html")
_SOME_UNREADABLE = 5


@click.command()
@click.argument("revisions", metavar="[RANGE]", required=False)
@click.option(
    "--repository",
    "repositories",
    multiple=True,
    metavar="PATH|URL",
    help="Default: this one. Repeat for more.",
)
@click.option("--since", metavar="DATE", help="Only changes since 2026-01-31, or in the last '90 days'.")
@click.option("--last", type=click.IntRange(1), metavar="N", help="Only each repository's newest changes.")
@click.option("--sample", type=click.IntRange(1), metavar="N", help="Check this many, drawn at random.")
@click.option("--seed", type=int, default=0, metavar="S", help="For the sample. Default: 0.")
@click.option("--deep", is_flag=True, help="Run the full check on each change, not only the scan.")
@click.option("--accept", is_flag=True, help="Judge RANGE as one delivery, against criteria.")
@click.option(
    "--criteria", type=click.Path(dir_okay=False, path_type=Path), metavar="FILE", help="For --accept."
)
@click.option("--ticket", type=click.File("rb"), metavar="FILE", help="What the delivery was to do.")
@options.holdout
@click.option(
    "--format",
    "output",
    type=click.Choice(_FORMATS, case_sensitive=False),
    default="text",
    metavar="FORMAT",
    help=f"{', '.join(_FORMATS)}.",
)
@click.option(
    "--report",
    "reports",
    multiple=True,
    metavar="FORMAT=FILE",
    callback=lambda context, parameter, values: outputs.files_of(_FORMATS, values),
    help="Also write this report; repeat for more.",
)
@options.running
@options.workers
def audit(**given: Any) -> int:
    """Go through merged changes, or judge a delivery.

    RANGE is A..B, or a revision with all its history. Default: HEAD.
    """
    if given["revisions"] == "":
        raise UsageError("RANGE is empty", hint="If it comes from a variable, check that it is set.")
    return _accept(given) if given["accept"] else _survey(given)


def _survey(given: dict[str, Any]) -> int:
    from greenproof import audit as auditing
    from greenproof.audit.history import moment
    from greenproof.cli import many

    many.refuse("needs --accept", "criteria", "ticket", "holdout", "holdout_key", "holdout_detail", "claim")
    if not given["sample"]:
        many.refuse("needs --sample", "seed")
    if not given["deep"]:
        many.refuse("is for runs of the tests, and needs --deep", "python", "jobs", "budget")
    since = (
        None if given["since"] is None else moment(given["since"], datetime.now(UTC).replace(microsecond=0))
    )
    selection = auditing.Selection(
        given["repositories"] or ["."],
        given["revisions"],
        since,
        given["last"],
        given["sample"],
        given["seed"],
    )
    workers = many.workers_of(given)
    method = many.method_of(given, [] if given["deep"] else ["rules"], [], workers.count)
    with ExitStack() as stack:
        with progress.shown() as show:
            result = auditing.run(selection, method, stack.enter_context(many.started(workers, show)))
        _deliver(given, result)
    return _SOME_UNREADABLE * any(gap.kind == "unreadable" for gap in result.summary.gaps)


def _accept(given: dict[str, Any]) -> int:
    from greenproof.audit import acceptance
    from greenproof.cli import many

    names = ("since", "last", "sample", "seed", "workers", "scheduler")
    many.refuse("does not go with --accept, which judges RANGE as a whole", *names)
    repository, *others = given["repositories"] or ["."]
    if others:
        raise UsageError("--accept judges one repository")
    criteria, method = acceptance.criteria_in(given["criteria"]), many.method_of(given, [], [], 1)
    with progress.shown() as show:
        result = acceptance.judge(repository, given["revisions"], criteria, method, show)
    _deliver(given, result)
    return result.exit_code


def _deliver(given: dict[str, Any], result: "Audit | Acceptance") -> None:
    from greenproof import scratch
    from greenproof.audit.reports import pieces

    try:
        for name, path in given["reports"]:
            try:
                path.parent.mkdir(parents=True, exist_ok=True)
                # Without the mark, Excel takes a CSV file for the machine's old code page.
                mark = "\ufeff" * (name == "csv")
                scratch.write_atomically(path, mark + "".join(map(click.unstyle, pieces(name, result))))
            except OSError as error:
                raise UsageError(f"cannot write the {name} report to {path}: {error.strerror}") from None
    finally:  # a full disk must not cost the run its result
        width = min(shutil.get_terminal_size((100, 24)).columns, 120) if sys.stdout.isatty() else 100
        for piece in pieces(given["output"], result, width):
            click.echo(piece if given["output"] == "text" else piece.encode(), nl=False)
