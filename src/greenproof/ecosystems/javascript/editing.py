"""What to know of JavaScript when part of a change is undone, so that old code stands among new."""

import re

from greenproof.syntax.editing import Editing

EDITING = Editing(
    types_matter=False,
    checks_imports=True,
    missing_name=re.compile(
        r"ReferenceError|is not defined|is not a (function|constructor)|does not provide an export"
        r"|Cannot find (module|package)"
    ),
)
