"""A file of any language, once it is parsed."""

from collections.abc import Sequence
from typing import NamedTuple

from greenproof.syntax.code import Code


class Module(NamedTuple):
    """A parsed file. `gaps` are the lines that its grammar could not read."""

    path: str
    code: Code
    gaps: Sequence[range] = ()
