"""What to know of Java when part of a change is undone, so that old code stands among new."""

import re

from greenproof.syntax.editing import Editing

EDITING = Editing(
    types_matter=True,
    checks_imports=True,
    missing_name=re.compile(r"NoSuch(Method|Field)(Error|Exception)|NoClassDefFoundError"),
)
