"""How Rust takes old code among new. Its compiler refuses a missing name."""

import re

from greenproof.syntax.editing import Editing

EDITING = Editing(types_matter=True, checks_imports=True, missing_name=re.compile("(?!)"))
