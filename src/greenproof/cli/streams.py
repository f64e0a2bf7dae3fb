"""Standard output and standard error: what is printed stays text, and a broken stream is no verdict."""

import os
import sys
from contextlib import suppress
from typing import TextIO

import click

from greenproof.model.text import defused, printable


def open_missing() -> None:
    """A stream that the caller closed becomes one that holds nothing, and takes anything."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode, encoding="utf-8"))  # noqa: SIM115 - open until we exit


def discard(stream: TextIO) -> None:
    """Drops what a broken stream still holds. Python would fail on it at exit, with a code of its own."""
    with suppress(OSError):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def tell(text: str) -> None:
    """Prints lines on standard error. They may hold file names, and other text from a change."""
    try:
        click.echo(defused("\n".join(map(printable, text.split("\n")))), err=True)
    except OSError:
        discard(sys.stderr)
