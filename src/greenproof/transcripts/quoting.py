"""Quotes text from a transcript in a report."""

from greenproof.model.masking import masked
from greenproof.model.text import clip


def quote(text: str) -> str:
    """Returns one line. The text is masked before it is cut, since half a secret is not recognised."""
    return clip(masked(text[:2000]), 220)
