"""Signs off a change with an SSH key.

It writes a signed file that lists the change's findings and its edits to tests and set-up, with a digest of
each file's edit. Once committed, that file clears them. `accept` names the failing rules, or the checks
that cannot run, which the signer lets pass too.
"""

import os
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path

from greenproof import pipeline
from greenproof.checks.context import Context
from greenproof.checks.options import CHECKS
from greenproof.commands.repository_files import write_inside
from greenproof.decide import signoff
from greenproof.decide.signoff import content, keys
from greenproof.edits.protected.policy import APPROVALS_FOLDER
from greenproof.model.change import Blob
from greenproof.model.errors import Unreadable, UsageError
from greenproof.model.policy import Signer
from greenproof.model.record import Level, Record, fingerprint
from greenproof.model.rules import RULES
from greenproof.system.git import Repository


def approve(
    context: Context, reason: str, accept: Sequence[str], key: Path | None
) -> tuple[str, str, Record]:
    """The file written, the signer, and the scan that it rests on. None of the change's code runs."""
    view, settings = context.view, context.config.sign_off
    assert view.change.checkout is not None
    _check_request(reason, accept, settings.signers)
    files = content.digests(view)
    if not files:
        raise UsageError("there is no change to approve", hint="Check out the branch, or pass --base.")
    record = pipeline.run_checks(context, ["rules"])
    items = {f.fingerprint: f"{f.path}: {f.message}" for f in record.findings if f.level is not Level.NOTE}
    items |= {item.fingerprint: f"{item.path}: {item.summary}" for item in record.protected}
    root = view.change.checkout.root
    statement = keys.Statement(
        schema=1, reason=reason.strip(), accept=sorted(set(accept)), items=items, files=files
    )
    text = keys.sign(statement, key or _own_key(root, settings.keys))
    try:
        _, signer, _ = keys.verify(Blob.of(text.encode()), settings.keys)
    except Unreadable as error:
        raise UsageError(f"this approval would not count: {error.message}") from None
    if not settings.self_approval and signoff.authors(view) & {name.lower() for name in signer.names}:
        raise UsageError(
            f"this approval would not count: {signer.names[0]} made commits or uncommitted edits here",
            hint="Ask another signer. If you work alone, first merge `sign_off.self_approval = true`.",
        )
    path = f"{APPROVALS_FOLDER}/{fingerprint(text)[:16]}.json"
    write_inside(root, path, text)
    return path, signer.names[0], record


def _check_request(reason: str, accept: Sequence[str], signers: Sequence[str]) -> None:
    if not reason.strip():
        raise UsageError("--reason is empty", hint="Say why these edits are right.")
    for name in accept:
        if name not in RULES and name not in CHECKS:
            hint = "`greenproof explain` lists the rules."
            raise UsageError(f"there is no rule or check named {name!r}", hint=hint)
    if not signers:
        raise UsageError(
            "the base policy lists nobody who may sign",
            hint='On the default branch, add `signers = ["you@example.com ssh-ed25519 AAAA..."]` under '
            "[sign_off] in the policy. Then merge that branch into this one, or rebase.",
        )


def _own_key(root: Path, signers: Sequence[Signer]) -> Path:
    """The key with which git signs, or one in ~/.ssh, whose public half the policy lists."""
    with closing(Repository(root)) as repository:
        stated = os.path.expanduser(repository.setting("user.signingkey") or "")
    candidates = [Path(stated.removesuffix(".pub") + ".pub"), *sorted(Path.home().glob(".ssh/*.pub"))]
    for public in candidates:
        with suppress(OSError):
            type_and_key = " ".join(public.read_text(errors="replace").split()[:2])
            if any(signer.key == type_and_key for signer in signers):
                private = public.with_suffix("")
                return private if private.exists() else public  # an SSH agent may hold the private half
    raise UsageError("no key in ~/.ssh is among the base policy's sign_off.signers", hint="Pass --key FILE.")
