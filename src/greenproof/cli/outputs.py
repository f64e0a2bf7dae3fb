"""Writes a record in the formats asked for: one to standard output, and any number to files."""

import sys
from collections.abc import Sequence
from pathlib import Path

import click

from greenproof.change import Change
from greenproof.errors import UsageError
from greenproof.record import Record

FORMATS = ("text", "json", "markdown", "html", "sarif", "annotations", "code-quality")


def files_of(formats: Sequence[str], values: Sequence[str]) -> list[tuple[str, Path]]:
    """Reads each `FORMAT=FILE`, so that a mistake shows before the run and not after it."""
    files: list[tuple[str, Path]] = []
    for value in values:
        name, _, file = value.partition("=")
        name, path = name.strip().lower(), Path(file).expanduser()
        if name not in formats or not file:
            raise click.BadParameter(f"{value!r} must be FORMAT=FILE, with a format of: {', '.join(formats)}")
        if path.exists() and not path.is_file():
            raise click.BadParameter(f"{file} is not a regular file; --format writes to standard output")
        if any(path.resolve() == other.resolve() for _, other in files):
            raise click.BadParameter(f"{file} is named twice")
        files.append((name, path))
    return files


def rendered(name: str, record: Record, change: Change | None, width: int = 100) -> str:
    """Each renderer is imported only if it is asked for."""
    if name == "json":
        return record.to_json()
    if name == "text":
        from greenproof.reports import terminal

        return terminal.render(record, width)
    if name == "markdown":
        from greenproof.reports import markdown

        return markdown.render(record)
    if name == "html" and change:
        from greenproof.reports import html

        return html.render(record, change)
    from greenproof.reports import exchange, mutation_report

    if name == "mutation-report" and change:
        return mutation_report.render(record, change.head)
    renderers = {"sarif": exchange.sarif, "annotations": exchange.annotations}
    return renderers.get(name, exchange.code_quality)(record)


def show(name: str, record: Record, change: Change | None = None) -> None:
    width = 100
    if sys.stdout.isatty():
        import shutil

        width = min(shutil.get_terminal_size((100, 24)).columns, 120)
    text = rendered(name, record, change, width)
    # A page or a comment is UTF-8, whatever the terminal's encoding.
    click.echo(text if name == "text" else text.encode())


def deliver(shown: str, files: Sequence[tuple[str, Path]], record: Record, change: Change) -> None:
    try:
        _write(files, record, change)
    finally:  # a full disk must not cost the run its result
        show(shown, record, change)


def _write(files: Sequence[tuple[str, Path]], record: Record, change: Change) -> None:
    for name, path in files:
        from greenproof import scratch

        text = click.unstyle(rendered(name, record, change))
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            scratch.write_atomically(path, f"{text}\n")
        except OSError as error:
            raise UsageError(f"cannot write the {name} report to {path}: {error.strerror}") from None
