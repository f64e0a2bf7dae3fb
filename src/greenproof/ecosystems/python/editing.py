"""What to allow for when one part of a change to a Python file is undone, and the rest is kept."""

import re

from greenproof.syntax.editing import Editing

EDITING = Editing(
    types_matter=False,
    checks_imports=False,
    # These errors show only that the kept code uses a name or an argument that the undone part added.
    missing_name=re.compile(
        r"\A(NameError|ImportError|ModuleNotFoundError"
        r"|AttributeError: (?!.NoneType. ).*(has no|does not have the) attribute"
        r"|TypeError: .*(unexpected keyword|positional argument|keyword-only argument|multiple values))"
    ),
)
