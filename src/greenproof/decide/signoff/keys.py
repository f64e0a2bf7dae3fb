"""Approvals signed with an SSH key: their file, signing it, and checking the signature."""

import json
import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import msgspec

from greenproof.model.change import Blob
from greenproof.model.errors import Unreadable, UsageError
from greenproof.model.policy import Signer
from greenproof.model.text import clip
from greenproof.system import process, scratch

_NAMESPACE = "greenproof-approval"  # so that no signature made for git, or for a file, can pass as one


class Statement(msgspec.Struct, frozen=True):
    """`items` maps fingerprints to what they were about, and `files` maps paths to digests of their edits."""

    schema: Literal[1]
    reason: str
    accept: list[str]
    items: dict[str, str]
    files: dict[str, str]


def sign(statement: Statement, key: Path) -> str:
    """The text of an approval file. `key` is a private key, or a public one that ssh-agent holds."""
    fields = msgspec.to_builtins(statement)
    signature, complaint = _ssh_keygen(
        "sign", "-n", _NAMESPACE, "-f", str(key.absolute()), data=_bytes_to_sign(fields)
    )
    if complaint is not None:
        raise UsageError(f"cannot sign with {key}: {complaint}")
    return json.dumps({**fields, "signature": signature.splitlines()}, indent=2) + "\n"


def verify(blob: Blob, signers: Sequence[Signer]) -> tuple[Statement, Signer, str]:
    """What was signed, by whom, and the key's fingerprint. Raises `Unreadable` with why it does not count."""
    try:
        fields = json.loads(blob.text())
        statement = msgspec.convert(fields, Statement)
        signature = "\n".join(fields.pop("signature")).encode() + b"\n"
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise Unreadable(f"it is not an approval that this release can read ({clip(str(error))})") from None
    if not signers:
        raise Unreadable("the base policy lists no key in sign_off.signers")
    with scratch.temporary() as folder:
        (folder / "signature").write_bytes(signature)
        # Each key is listed under its index, so the name that ssh-keygen finds is an index into `signers`.
        (folder / "signers").write_text("".join(f"{n} {signer.key}\n" for n, signer in enumerate(signers)))
        files = "-s", str(folder / "signature"), "-f", str(folder / "signers")
        try:
            principals, complaint = _ssh_keygen("find-principals", *files)
        except UsageError as error:
            raise Unreadable(error.message) from None
        if complaint is not None:
            raise Unreadable("it is not signed with a key in the base policy's sign_off.signers")
        index = principals.split()[0]
        output, complaint = _ssh_keygen(
            "verify", *files, "-n", _NAMESPACE, "-I", index, data=_bytes_to_sign(fields)
        )
    key = re.search(r"SHA256:\S+", output)
    if complaint is not None or key is None:
        raise Unreadable("its signature does not fit what it says")
    return statement, signers[int(index)], key[0]


def _bytes_to_sign(fields: object) -> bytes:
    # The values are signed, not the file's bytes, which git or a formatter may rewrite.
    return json.dumps(fields, sort_keys=True, separators=(",", ":")).encode()


def _ssh_keygen(*args: str, data: bytes = b"") -> tuple[str, str | None]:
    """Its output, and its complaint if it failed."""
    # With a pipe for input it would look for a window in which to ask for the passphrase.
    asking = {"SSH_ASKPASS_REQUIRE": "never"} if sys.stderr.isatty() else {}
    try:
        done = process.capture(
            ["ssh-keygen", "-Y", *args], cwd=Path(), env=asking | dict(os.environ), stdin=data
        )
    except FileNotFoundError:
        raise UsageError("ssh-keygen is not installed", hint="Install OpenSSH 8.2 or newer.") from None
    complaint = clip(done.stderr.decode(errors="replace"), 300) if done.returncode else None
    return done.stdout.decode(errors="replace"), complaint
