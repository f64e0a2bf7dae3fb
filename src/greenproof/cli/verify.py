"""The `verify` command."""

from dataclasses import replace
from typing import Any

import click

from greenproof import pipeline
from greenproof.cli import option_values, options, outputs, progress
from greenproof.decide.verdict import EXIT_CODES


@click.command()
@click.argument("item", metavar="ID")
@options.change
@options.running
def verify(item: str, **given: Any) -> int:
    """Try one unproven unit or surviving mutant again, by the id in its report."""
    from greenproof.commands.verify import try_again

    asked = replace(option_values.asked_in(given), item=item.strip().lower())
    with (
        progress.shown() as show,
        pipeline.open_change(option_values.source_of(given), asked, given["policy"], show) as context,
    ):
        answer = try_again(context)
    outputs.say(*answer.lines)
    return EXIT_CODES[answer.verdict]
