"""Reads TOML, INI and YAML files as nested tables, and flattens those so that they can be compared."""

import shlex
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any

from greenproof.model.change import Blob
from greenproof.model.errors import Unreadable

Words = tuple[str, ...]
Settings = dict[str, Words]  # each dotted key, with the words of its value

MAX_VALUES = 100_000  # YAML aliases can make a huge document of a small file
_LONGEST_ERROR = 200


def load(path: str, blob: Blob | None) -> dict[str, Any]:
    """A TOML or INI file as nested dicts, which callers share and must not change. Raises `Unreadable`."""
    return _parsed(path, blob.text()) if blob else {}


@lru_cache(16)
def _parsed(path: str, text: str) -> dict[str, Any]:
    import configparser
    import tomllib

    try:
        if path.endswith(".toml"):
            return tomllib.loads(text)
        parser = configparser.RawConfigParser(strict=False, allow_no_value=True)
        parser.read_string(text, path)
    except (tomllib.TOMLDecodeError, configparser.Error, RecursionError) as error:
        raise Unreadable(str(error)) from None
    return {section: dict(parser[section]) for section in parser.sections()}


@lru_cache(16)
def read_yaml(text: str) -> Any:
    """Only strings, lists and dicts, which callers share and must not change. Raises `Unreadable`."""
    import yaml

    try:
        return yaml.load(text, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        one_line = " ".join(str(error).split())
        raise Unreadable(one_line[:_LONGEST_ERROR]) from None


def dig(document: Any, keys: tuple[str, ...]) -> Any:
    """The value that the keys lead to, one inside the other, or None if there is none."""
    for key in keys:
        document = document.get(key) if isinstance(document, dict) else None
    return document


def table(document: Any, *keys: str) -> dict[str, Any]:
    """The table that the keys lead to. It is empty if anything else is there."""
    value = dig(document, keys)
    return value if isinstance(value, dict) else {}


def leaves(document: Any) -> Iterator[tuple[str, Any]]:
    """Each plain value of a document, in order, with its dotted key. Raises `Unreadable`.

    `{"a": {"b": [1, 2]}}` gives `("a.b", 1)` and `("a.b", 2)`.
    """
    pending = [("", document)]
    for _ in range(MAX_VALUES):
        if not pending:
            return
        key, value = pending.pop()
        if isinstance(value, dict):
            pending += [(dotted(key, name), value[name]) for name in sorted(value, reverse=True)]
        elif isinstance(value, list):
            pending += [(key, item) for item in reversed(value)]
        else:
            yield key, value
    raise Unreadable(f"it has more than {MAX_VALUES:,} values")


def dotted(prefix: str, key: object) -> str:
    return f"{prefix}.{key}".lstrip(".")


def flatten(document: Any, prefix: str = "") -> Settings:
    """Dotted keys, and values as words, so that the INI and TOML spellings of a setting compare equal."""
    if document is None:
        return {}
    if not isinstance(document, dict):
        return {prefix: _words(document)}
    settings: Settings = {}
    for key, value in document.items():
        settings |= flatten(value, dotted(prefix, key))
    return settings


def _words(value: object) -> Words:
    if isinstance(value, list):
        return tuple(word for item in value for word in _words(item))
    text = str(value)
    if text in ("True", "False"):
        return (text.lower(),)
    if any(quoting in text for quoting in "'\"\\"):
        with suppress(ValueError):
            return tuple(shlex.split(text))
    return tuple(text.split())
