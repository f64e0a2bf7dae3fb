"""The `schema` command."""

import json

import click

from greenproof.model.record import json_schema


@click.command()
def schema() -> None:
    """Print the JSON Schema of the record."""
    click.echo(json.dumps(json_schema(), indent=2))
