"""How Python takes old code among new."""

import re

from greenproof.syntax.editing import Editing

EDITING = Editing(
    types_matter=False,
    checks_imports=False,
    missing_name=re.compile(
        r"\A(NameError|ImportError|ModuleNotFoundError"
        r"|AttributeError: (?!.NoneType. ).*(has no|does not have the) attribute"
        r"|TypeError: .*(unexpected keyword|positional argument|keyword-only argument|multiple values))"
    ),
)
