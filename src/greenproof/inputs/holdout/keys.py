"""Encrypts ("seals") and decrypts held-out test suites with age, the file encryption format.

In age's terms, an identity is a secret key (`AGE-SECRET-KEY-1...`), and a recipient is a public one
(`age1...`). An armoured file is one in base64, between `-----BEGIN` and `-----END` lines.
"""

import base64
import os
import re
from codecs import BOM_UTF8
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pyrage

from greenproof.model.errors import UsageError
from greenproof.system.sandbox import KEY_VARIABLE

_MAX_KEY_BYTES = 2**20
_SECRET = re.compile(r"AGE-SECRET-KEY-1\w+", re.IGNORECASE)


@dataclass(frozen=True)
class Key:
    """The identities of one key file or variable."""

    origin: str  # the name of that file or variable, for messages
    identities: tuple[Any, ...] = field(repr=False)

    @property
    def recipients(self) -> list[str]:
        return [str(identity.to_public()) for identity in self.identities]


def find_key(file: str | None) -> Key | None:
    """The key in `file`, else the one in the environment. No message here repeats a secret."""
    if file is None:
        text = os.environ.get(KEY_VARIABLE, "").strip()
        return _parse(text, KEY_VARIABLE) if text else None
    _refuse_secret(file)
    try:
        with Path(file).expanduser().open("rb") as opened:
            return _parse(opened.read(_MAX_KEY_BYTES).decode(errors="replace"), file)
    except OSError as error:
        raise UsageError(f"cannot read the key file {file}: {error.strerror}") from None


def holds_a_key(file: Path) -> bool:
    try:
        with file.open("rb") as opened:
            return bool(_SECRET.search(opened.read(_MAX_KEY_BYTES).decode(errors="replace")))
    except OSError:
        return False


def new_key(file: str) -> Key:
    """Write a key file as age-keygen does. An existing file is never replaced."""
    _refuse_secret(file)
    identity, path = pyrage.x25519.Identity.generate(), Path(file).expanduser()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with open(path, "x", encoding="ascii", opener=lambda name, flags: os.open(name, flags, 0o600)) as out:
            out.write(f"# public key: {identity.to_public()}\n{identity}\n")
    except OSError as error:
        raise UsageError(f"cannot write the key file {file}: {error.strerror}") from None
    return Key(file, (identity,))


def _refuse_secret(file: str) -> None:
    if _SECRET.search(file):
        raise UsageError(
            "a secret key was given where the name of its file belongs",
            hint=f"Other users can read a command line; put the key in {KEY_VARIABLE}.",
        )


def _parse(text: str, origin: str) -> Key:
    try:
        found = tuple(pyrage.x25519.Identity.from_str(word.upper()) for word in _SECRET.findall(text))
    except pyrage.IdentityError:
        raise UsageError(f"the key in {origin} is cut short or mistyped", hint="Copy it again.") from None
    if not found:
        raise UsageError(
            f"{origin} holds no age secret key",
            hint="Give the key itself, which starts with AGE-SECRET-KEY-1.",
        )
    return Key(origin, found)


def encrypt(data: bytes, recipients: Sequence[str]) -> str:
    """Armoured, so that git, editors and line endings leave it readable."""
    sealed: bytes = pyrage.encrypt(data, [_recipient(text.strip()) for text in recipients], armored=True)
    return sealed.decode()


def _recipient(text: str) -> Any:
    try:
        return pyrage.x25519.Recipient.from_str(text)
    except pyrage.RecipientError:
        shown = "a secret key" if _SECRET.search(text) or "PRIVATE" in text else repr(text)
        raise UsageError(f"{shown} is not an age public key", hint="One starts with age1.") from None


def is_sealed(data: bytes) -> bool:
    return data.removeprefix(BOM_UTF8).startswith(
        (b"-----BEGIN AGE ENCRYPTED FILE-----", b"age-encryption.org/")
    )


def count_recipients(data: bytes) -> int:
    """Of a sealed file, whose header has a stanza for each. It does not say who they are."""
    data = data.removeprefix(BOM_UTF8)
    if data.startswith(b"-----"):
        armour = b"".join(line for line in data.split(b"\n") if not line.startswith(b"-----"))
        try:
            data = base64.b64decode(armour)
        except ValueError:
            return 0
    header, _, _ = data.partition(b"\n--- ")
    return header.count(b"\n-> X25519 ")


def decrypt(data: bytes, name: str, key_file: str | None, flag: str) -> bytes:
    """`name` is the file that `data` came from, and `flag` the option that gives `key_file`."""
    data = data.removeprefix(BOM_UTF8)
    restore_hint = "Restore it from git, or seal the suite again."
    if data.startswith(b"version https://git-lfs"):
        raise UsageError(f"{name} is a Git LFS pointer", hint="Commit the sealed file itself, without LFS.")
    if not is_sealed(data):
        raise UsageError(f"{name} is not a sealed file, or its start is damaged", hint=restore_hint)
    if (key := find_key(key_file)) is None:
        raise UsageError(
            f"{name} is sealed, and no key was given",
            hint=f"Put the key in {KEY_VARIABLE}, or name its file with {flag}.",
        )
    try:
        plain: bytes = pyrage.decrypt(data, list(key.identities))
    except (pyrage.DecryptError, OSError) as error:
        if "No matching keys" in str(error):
            raise UsageError(
                f"the key in {key.origin} does not open {name}",
                hint=f"That key's public half is {key.recipients[0]}. Give the key that sealed the file; "
                "if this is the one, the file's header is damaged.",
            ) from None
        raise UsageError(f"{name} is damaged: it is cut short, or was edited", hint=restore_hint) from None
    return plain
