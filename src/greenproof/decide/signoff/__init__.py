"""Finds the sign-offs that count: signed approval files, and code owners' reviews on the forge.

A sign-off is a person's approval of a matter that holds a change back, such as an edited test. The forge is
GitHub or GitLab. The ledger tracks which matters are still open, and why any sign-off was refused.
"""

from collections.abc import Sequence

from greenproof.checks.context import Context
from greenproof.decide import forges
from greenproof.decide.forges.model import ForgeError
from greenproof.decide.signoff import approval_files, reviews
from greenproof.decide.signoff.approval_files import authors
from greenproof.decide.signoff.ledger import Ledger, SignOffs
from greenproof.decide.signoff.reviews import seen_by_scan
from greenproof.decide.verdict import Matter
from greenproof.model.evidence import Suspicions

__all__ = ["SignOffs", "authors", "gather", "seen_by_scan"]


def gather(context: Context, matters: Sequence[Matter], suspicions: Suspicions, ask_forge: bool) -> SignOffs:
    ledger = Ledger(context.view, matters)
    try:
        forge = forges.current() if ask_forge and context.view.change.base_commit else None
        pull_author = forge.author() if forge else None
    except ForgeError as error:
        ledger.refuse(None, "forge", f"no review could be read: {error}")
        forge = pull_author = None
    approval_files.read(ledger, context.view, pull_author, suspicions)
    if forge and ledger.open:
        try:
            reviews.read(ledger, context, forge)
        except ForgeError as error:
            ledger.refuse(None, forge.dialect, f"no review could be read: {error}")
    return ledger.sign_offs
