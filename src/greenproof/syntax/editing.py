"""What it takes to put old code back among new code, in one language.

To learn whether the tests notice one part of a change, that part alone is undone and the tests are run. The
mixture may then fail only because it does not fit together, which proves nothing about the tests.
"""

import re
from typing import NamedTuple


class Editing(NamedTuple):
    types_matter: bool  # an edit to nothing but types or annotations can change what the code does
    checks_imports: bool  # an import that is unused, or made twice, is an error
    missing_name: re.Pattern[str]  # finds a failure at run time for want of a name or an argument
