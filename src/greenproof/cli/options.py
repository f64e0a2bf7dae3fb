"""The options that commands share, and turning them into a change."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from greenproof.checks.options import Options, make_options, review_keys
from greenproof.cli import outputs
from greenproof.inputs.sources import Folders, Patch, Revisions, Source
from greenproof.model.change import MAX_READ_BYTES
from greenproof.model.errors import GitError, UsageError
from greenproof.model.policy import Review
from greenproof.system.destinations import refuse_stray_links

if TYPE_CHECKING:
    from greenproof.system.executor import Workers

Command = Callable[..., Any]
Option = Callable[[Command], Command]
_MAX_PATCH_BYTES = 256 * 2**20
_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


def together(*options: Option) -> Option:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def names(context: click.Context, parameter: click.Parameter, values: tuple[str, ...]) -> list[str]:
    return [name.strip().lower() for value in values for name in value.split(",") if name.strip()]


def folder_to_write(context: click.Context, parameter: click.Parameter, folder: Path | None) -> Path | None:
    if folder is not None:
        refuse_stray_links(folder)
    return folder


def refuse(reason: str, *names: str) -> None:
    """An option that would be ignored is an error."""
    context = click.get_current_context()
    for parameter in context.command.params:
        source = context.get_parameter_source(parameter.name or "")
        if parameter.name in names and source is ParameterSource.COMMANDLINE:
            raise UsageError(f"{parameter.opts[0]} {reason}")


def refuse_empty(name: str, *values: str | None) -> None:
    if any(value is not None and not value.strip() for value in values):
        raise UsageError(f"{name} is empty", hint="If it comes from a variable, check that it is set.")


def output(*formats: str, help: str) -> Option:
    """The first is the default."""
    kind = click.Choice(formats, case_sensitive=False)
    return click.option("--format", "output", type=kind, default=formats[0], metavar="FORMAT", help=help)


def reports(*formats: str) -> Option:
    return together(
        output(*formats, help=f"{', '.join(formats)}."),
        click.option(
            "--report",
            "reports",
            multiple=True,
            metavar="FORMAT=FILE",
            callback=lambda context, parameter, values: outputs.files_of(formats, values),
            help="Also write this report; repeat for more.",
        ),
    )


python = click.option("--python", metavar="PATH", help="The project's interpreter, or its environment.")
policy = click.option("--policy", metavar="FILE", help="Use this policy in place of the base revision's.")
no_sandbox = click.option(
    "--no-sandbox", is_flag=True, help="Run the code with no sandbox, as if you trust it."
)
running = together(
    python,
    policy,
    no_sandbox,
    click.option("--jobs", type=click.IntRange(1), metavar="N", help="Mutants to run at once."),
    click.option(
        "--budget",
        type=click.FloatRange(0, min_open=True),
        metavar="SECONDS",
        help="Time for the sample of mutants.",
    ),
    click.option("--no-cache", is_flag=True, help="Judge every mutant, and ask any model, afresh."),
)
workers = together(
    click.option("--workers", type=click.IntRange(1, 256), metavar="N", help="Changes to check at once."),
    click.option("--scheduler", metavar="ADDRESS", help="Check them on this Dask cluster."),
)
change = together(
    click.option(
        "--base", metavar="REV", help="Default: the pull request's target, else the default branch."
    ),
    click.option("--head", metavar="REV", help="Default: the working tree, untracked files included."),
    click.option(
        "--patch", type=click.File("rb"), metavar="FILE", help="Check this diff, applied to --base or HEAD."
    ),
    click.option("--base-dir", type=_FOLDER, metavar="DIR", help="Compare two folders: the one before."),
    click.option("--head-dir", type=_FOLDER, metavar="DIR", help="Compare two folders: the one after."),
    click.option("--ticket", type=click.File("rb"), metavar="FILE", help="What the author was asked to do."),
)
selection = together(
    click.option("--only", multiple=True, metavar="CHECK", callback=names, help="Run only this check."),
    click.option("--skip", multiple=True, metavar="CHECK", callback=names, help="Leave out a check."),
    click.option(
        "--must-pass", multiple=True, metavar="TEST", help="Fail unless this test passes as it was given."
    ),
    click.option("--require-proof", is_flag=True, help="Hold the change back unless tests prove all of it."),
)
holdout = together(
    click.option("--holdout", metavar="SUITE", help="Held-out tests: a folder, a sealed file, or URL#REV."),
    click.option("--holdout-key", metavar="FILE", help="Default: the key in GREENPROOF_HOLDOUT_KEY."),
    click.option(
        "--holdout-detail", metavar="FILE", help="Write what they said here; encrypted if it ends in .age."
    ),
    click.option(
        "--claim", multiple=True, metavar="FEATURE", callback=names, help="A feature that must be complete."
    ),
)
transcript = click.option(
    "--transcript",
    multiple=True,
    type=click.Path(exists=True),
    metavar="FILE",
    help="Also read the log of the agent that made the change.",
)
actions_only = click.option("--actions-only", is_flag=True, help="Ignore what the agent thought and said.")

CALLS_AT_ONCE = 4
MODEL_KEYS = ("model", "screen", "token_cap", "context_tokens")
model = together(
    click.option(
        "--model", metavar="MODEL", help="openai/NAME or anthropic/NAME; add @URL for another server."
    ),
    click.option("--token-cap", type=click.IntRange(1, 2**32), metavar="N", help="Tokens to spend at most."),
    click.option(
        "--context-tokens", type=click.IntRange(4000, 2**24), metavar="N", help="Tokens that fit in one call."
    ),
)
judge = together(model, click.option("--screen", metavar="MODEL", help="A cheaper model that reads first."))


def at_once(help: str) -> Option:
    """For a command that runs no mutants, so that `--jobs` can mean nothing else."""
    return click.option("--workers", "--jobs", type=click.IntRange(1, 256), metavar="N", help=help)


def asked_in(given: dict[str, Any]) -> Options:
    """What the options under `running`, `change` and `selection` ask for."""
    usual = make_options(
        ticket_of(given), given.get("must_pass", ()), given["python"], given["jobs"], given["budget"]
    )
    return replace(
        usual,
        cache=not given["no_cache"],
        sandbox=not given["no_sandbox"],
        require_proof=given.get("require_proof", False),
    )


def workers_of(given: dict[str, Any]) -> "Workers":
    from greenproof.system.executor import Workers

    if given["scheduler"] is not None:
        refuse("is for local processes, and does not go with --scheduler", "workers")
        refuse_empty("--scheduler", given["scheduler"])
    return Workers(given["workers"] or make_options().jobs, given["scheduler"])


def review_of(given: dict[str, Any]) -> dict[str, str | int]:

    return review_keys(**{key: given.get(key) for key in MODEL_KEYS})


def judge_settings(given: dict[str, Any]) -> Review:
    """For a command with no change of its own. Without --model, the policy is the default branch's."""
    from greenproof import pipeline
    from greenproof.checks.opening import policy_in
    from greenproof.checks.review.judge import settings_of

    keys, stated = review_of(given), Review()
    if given["policy"]:
        stated = policy_in(given["policy"]).config.review
    elif "model" not in keys:
        with suppress(GitError), pipeline.open_change(Revisions(), make_options()) as context:
            stated = context.config.review
    return settings_of(stated, keys)


def source_of(given: dict[str, Any]) -> Source:
    base, head, patch = given["base"], given["head"], given["patch"]
    folders = given["base_dir"], given["head_dir"]
    if any(folders):
        if not all(folders) or base or head or patch:
            raise UsageError("--base-dir and --head-dir go together, and without --base, --head or --patch")
        return Folders(*folders)
    if patch and head:
        raise UsageError("--patch takes the place of --head; give only one")
    refuse_empty("--base or --head", base, head)
    return (
        Patch(read(patch, _MAX_PATCH_BYTES), base=base or "HEAD")
        if patch
        else Revisions(base=base, head=head)
    )


def ticket_of(given: dict[str, Any]) -> str:
    data = read(given["ticket"], MAX_READ_BYTES) if given.get("ticket") else b""
    try:
        return data.decode("utf-8-sig")
    except UnicodeError:
        raise UsageError(
            f"{given['ticket'].name} is not UTF-8 text", hint="Save the ticket as UTF-8."
        ) from None


def read(file: IO[bytes], limit: int) -> bytes:
    data = file.read(limit + 1)
    if len(data) > limit:
        raise UsageError(f"{file.name} is larger than {limit // 2**20} MiB")
    return data
