"""What is special to Rust when tests are run on variants: copies of the code with a fault put in."""

import posixpath
import re

from greenproof.ecosystems.rust.cargo_mutants import cargo_mutants_for
from greenproof.ecosystems.rust.marking import MARKING
from greenproof.ecosystems.variants import VariantSupport, is_own_code


def _is_under_test(path: str, text: str) -> bool:
    return is_own_code(path, text) and posixpath.basename(path) != "build.rs"


VARIANTS = VariantSupport(
    is_under_test=_is_under_test,
    build_failure=re.compile(r"could not compile"),
    marking=MARKING,
    tool_for=cargo_mutants_for,
)
