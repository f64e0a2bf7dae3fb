"""The `init` command."""

from pathlib import Path

import click

from greenproof.cli import outputs, progress
from greenproof.commands.hooks import AGENTS
from greenproof.reports.terminal import wrapped


@click.command()
@click.option(
    "--owner", "owners", multiple=True, metavar="@NAME", help="Who signs off edits to tests and CI."
)
@click.option(
    "--agent",
    "agents",
    multiple=True,
    type=click.Choice([*AGENTS, "none"], case_sensitive=False),
    help="Default: those that the repository shows signs of.",
)
@click.option(
    "--ci",
    type=click.Choice(["github", "gitlab", "none"], case_sensitive=False),
    help="Default: by the remote.",
)
@click.option(
    "--source", metavar="REPOSITORY@COMMIT", help="Where CI gets greenproof. Default: as installed."
)
@click.option("--advisory", is_flag=True, help="Report, and stop no merge.")
@click.option("--weekly-audit", is_flag=True, help="Add a CI job that samples each week's merged changes.")
@click.option("--dry-run", is_flag=True, help="Show the diff, and write nothing.")
def init(
    owners: tuple[str, ...],
    agents: tuple[str, ...],
    ci: str | None,
    source: str | None,
    advisory: bool,
    weekly_audit: bool,
    dry_run: bool,
) -> None:
    """Set up the policy, owners, CI job and agents' hooks."""
    from greenproof.commands.init import InitOptions, plan

    with progress.shown() as show:
        made = plan(Path(), InitOptions(owners, agents, ci, source, advisory, weekly_audit), show)
    draft = made.draft
    if dry_run:
        lines = [*draft.diff(), *[""] * bool(draft.purposes)]
    else:
        draft.write()
        lines = []
    verbs = ("would add to", "would write") if dry_run else ("added to", "wrote")
    width = max(map(len, draft.purposes), default=0)
    lines += [
        f"{verbs[draft.is_new(path)]:{len(verbs[0])}} {path:{width}}  {purpose}"
        for path, purpose in draft.purposes.items()
    ] or ["Every file is already set up."]
    lines += ["", *made.past] * bool(made.past) + ["", "What is left for you:"]
    for number, step in enumerate(made.steps, 1):
        lines += wrapped(step, outputs.width(), f"  {number}. ", " " * 5)
    outputs.say(*(line.expandtabs(4) for line in lines))
