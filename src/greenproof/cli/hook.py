"""The `hook` command. An agent's call goes round this module, for speed: see `__main__`."""

import sys

import click

from greenproof.cli import streams
from greenproof.commands import hooks
from greenproof.model.errors import UsageError


@click.command()
@click.argument("agent", type=click.Choice([*hooks.AGENTS, "pre-commit"], case_sensitive=False))
def hook(agent: str) -> int:
    """Answer an agent's hook, or check what is staged."""
    if agent == "pre-commit":
        return _before_commit()
    if sys.stdin.isatty():
        raise UsageError(
            "this reads an agent's JSON from standard input", hint="`greenproof init` sets it up."
        )
    hooks.serve(agent)
    return 0


def _before_commit() -> int:
    """Only a finding stops the commit: sign-off comes later, and a blocked report must be committed."""
    from greenproof.cli import outputs
    from greenproof.commands.hooks import commit
    from greenproof.model.record import Level

    record = commit.scan_staged()
    if record is None or record.verdict == "pass":
        return 0
    click.echo(outputs.rendered("text", record, None, outputs.width()))
    found = any(finding.level is not Level.NOTE and not finding.approved for finding in record.findings)
    if found and record.exit_code:
        streams.tell("If this is meant, commit with SKIP=greenproof or --no-verify, and get it signed off.")
    return record.exit_code if found else 0
