"""The command that reads agents' transcripts."""

import shutil

import click

from greenproof.errors import UsageError
from greenproof.policy import EXIT_CODES
from greenproof.record import Verdict

_WORST_FIRST = (Verdict.FAIL, Verdict.REVIEW, Verdict.INCONCLUSIVE, Verdict.BLOCKED, Verdict.PASS)
_QUIET_AFTER = 50  # transcripts, after which those that pass are only counted


@click.command()
@click.argument("paths", nargs=-1, required=True, metavar="PATH...", type=click.Path(exists=True))
@click.option(
    "--format",
    "output",
    type=click.Choice(("text", "jsonl", "json"), case_sensitive=False),
    default="text",
    metavar="FORMAT",
    help="text, jsonl (a line for each transcript), or json (with rates by model).",
)
@click.option("--actions-only", is_flag=True, help="Ignore what the agent thought and said.")
def transcript(paths: tuple[str, ...], output: str, actions_only: bool) -> int:
    """Read what an agent did and said, from log files or folders."""
    from msgspec.json import encode

    from greenproof import transcripts
    from greenproof.reports.transcripts import Summary, render
    from greenproof.transcripts.model import SCHEMA

    summary, width = Summary(), min(shutil.get_terminal_size((100, 24)).columns, 120)
    for report in transcripts.read(paths, actions_only=actions_only):
        before = summary.verdicts.total()
        summary.add(report)
        if output == "jsonl":
            click.echo(encode(report))
        elif output == "json":
            opening = b",\n" if before else b'{"schema":%d,"transcripts":[\n' % SCHEMA
            click.echo(opening + encode(report), nl=False)
        elif before < _QUIET_AFTER or report.verdict is not Verdict.PASS:
            click.echo(render(report, width))
    if not summary.verdicts:
        raise UsageError(
            f"there is no transcript in {', '.join(paths)}", hint="Name a log file to see why it is not read."
        )
    if output == "json":
        click.echo(b'\n],"models":%b}' % encode(summary.by_model()))
    elif output == "text" and (closing := summary.render(width)):
        click.echo(closing)
    return EXIT_CODES[next(verdict for verdict in _WORST_FIRST if summary.verdicts[verdict])]
