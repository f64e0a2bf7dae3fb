"""What to allow for when one part of a change to a Go file is undone, and the rest is kept."""

import re

from greenproof.syntax.editing import Editing

# The compiler refuses a missing name, so no failure at run time is for want of one.
_MATCHES_NOTHING = re.compile("(?!)")

EDITING = Editing(types_matter=True, checks_imports=True, missing_name=_MATCHES_NOTHING)
