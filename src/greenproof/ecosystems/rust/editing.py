"""What to know of Rust when part of a change is undone, so that old code stands among new."""

import re

from greenproof.syntax.editing import Editing

_MATCHES_NOTHING = re.compile("(?!)")  # the compiler refuses a missing name, so no test fails by one

EDITING = Editing(types_matter=True, checks_imports=True, missing_name=_MATCHES_NOTHING)
