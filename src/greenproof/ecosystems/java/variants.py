"""What is special to Java when tests are run on variants: copies of the code with a fault put in."""

import re

from greenproof.ecosystems.java.marking import MARKING
from greenproof.ecosystems.java.pit import pit_for
from greenproof.ecosystems.variants import VariantSupport, is_own_code


def _is_under_test(path: str, text: str) -> bool:
    return is_own_code(path, text) and not path.endswith(("module-info.java", "package-info.java"))


VARIANTS = VariantSupport(
    is_under_test=_is_under_test,
    build_failure=re.compile(r"COMPILATION ERROR|Compilation fail(ed|ure)"),
    # A file, a port or a database, which two runs at once would fight over.
    shared_resource=re.compile(r"mkdir|ServerSocket|jdbc:|FileOutputStream|FileWriter|Files\.write"),
    marking=MARKING,
    tool_for=pit_for,
)
