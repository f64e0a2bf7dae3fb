"""Writes a result in the formats asked for: one to standard output, and any number to files."""

import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import click

from greenproof.cli import streams
from greenproof.model.change import Change
from greenproof.model.errors import UsageError
from greenproof.model.record import Record
from greenproof.model.text import defused, printable
from greenproof.system.destinations import refuse_stray_links

FORMATS = ("text", "json", "markdown", "html", "sarif", "annotations", "code-quality")
_WIDTH, _MOST_WIDTH = 100, 120

Renderer = Callable[[str, int], Iterable[str]]  # of a format and a width; a large report comes in pieces


def files_of(formats: Sequence[str], values: Sequence[str]) -> list[tuple[str, Path]]:
    """Reads each `FORMAT=FILE`, so that a mistake shows before the run and not after it."""
    files: list[tuple[str, Path]] = []
    for value in values:
        name, _, file = value.partition("=")
        name, path = name.strip().lower(), Path(file).expanduser()
        if name not in formats or not file:
            raise click.BadParameter(f"{value!r} must be FORMAT=FILE, with a format of: {', '.join(formats)}")
        refuse_stray_links(path.parent)
        if path.exists() and not path.is_file():
            raise click.BadParameter(f"{file} is not a regular file; --format writes to standard output")
        if any(path.resolve() == other.resolve() for _, other in files):
            raise click.BadParameter(f"{file} is named twice")
        files.append((name, path))
    return files


def rendered(name: str, record: Record, change: Change | None, width: int = _WIDTH) -> str:
    """The record in the format `name`. Each renderer is imported only if it is asked for.

    `html` and `mutation-report` show the changed files, so they need `change`. The others do not use it.
    """
    if name == "json":
        return record.to_json()
    if name == "text":
        from greenproof.reports import terminal

        return terminal.render(record, width)
    if name == "markdown":
        from greenproof.reports import markdown

        return markdown.render(record)
    if name == "html":
        from greenproof.reports import html

        assert change is not None
        return html.render(record, change)
    if name == "mutation-report":
        from greenproof.reports import mutation_report

        assert change is not None
        return mutation_report.render(record, change.head)
    from greenproof.reports import exchange

    renderers = {
        "sarif": exchange.sarif,
        "annotations": exchange.annotations,
        "code-quality": exchange.code_quality,
    }
    return renderers[name](record)


def width(*, err: bool = False) -> int:
    """Fixed in a pipe, so that logs compare."""
    if not (sys.stderr if err else sys.stdout).isatty():
        return _WIDTH
    import shutil

    return min(shutil.get_terminal_size((_WIDTH, 24)).columns, _MOST_WIDTH)


def say(*lines: str, err: bool = False) -> None:
    text = "\n".join(map(printable, lines))
    if err:
        streams.tell(text)
    else:
        click.echo(defused(text))


def deliver_record(given: dict[str, Any], record: Record, change: Change) -> None:
    deliver(given, lambda name, columns: [rendered(name, record, change, columns), "\n"])


def deliver(given: dict[str, Any], render: Renderer) -> None:
    """Writes each `--report` file, then prints the `--format`. `given` holds the command's options."""
    printed_format = given["output"]
    try:
        for name, path in given["reports"]:
            refuse_stray_links(path.parent, given.get("head_dir"))
            _write(name, path, render)
    finally:  # a full disk must not cost the run its result
        for piece in render(printed_format, width()):
            # A page or a comment is UTF-8, whatever the terminal's encoding.
            _show(piece if printed_format == "text" else piece.encode())


def _show(piece: str | bytes) -> None:
    try:
        click.echo(piece, nl=False)
    except BrokenPipeError:
        raise
    except OSError as error:
        streams.discard(sys.stdout)
        raise UsageError(f"cannot write to standard output: {error.strerror}") from None


def _write(name: str, path: Path, render: Renderer) -> None:
    from greenproof.system import scratch

    # Without a byte order mark, Excel takes the file for the machine's old code page.
    mark = "\ufeff" if name == "csv" else ""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        scratch.write_atomically(path, mark + "".join(map(click.unstyle, render(name, _WIDTH))))
    except OSError as error:
        raise UsageError(f"cannot write the {name} report to {path}: {error.strerror}") from None
