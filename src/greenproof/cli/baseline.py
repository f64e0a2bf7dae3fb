"""The `baseline` command.

A module's mutation score is the share of the faults put into it that its tests catch.
"""

from dataclasses import replace
from typing import Any

import click

from greenproof import pipeline
from greenproof.cli import option_values, options, outputs, progress
from greenproof.decide.verdict import EXIT_CODES
from greenproof.inputs.sources import Revisions
from greenproof.model.record import Verdict


@click.command()
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@options.running
def baseline(paths: tuple[str, ...], **given: Any) -> int:
    """Record each module's mutation score, from the working tree."""
    from greenproof.commands.baseline import update

    check_options = replace(option_values.check_options_of(given), mutate_paths=paths, mutate_all=True)
    with (
        progress.shown() as show,
        pipeline.open_change(Revisions(base="HEAD"), check_options, given["policy"], show) as context,
    ):
        updated = update(context)
    outputs.say(*updated.lines())
    return EXIT_CODES[Verdict.INCONCLUSIVE] if updated.unfinished else 0
