"""JavaScript's and TypeScript's part in running variants."""

import re

from greenproof.ecosystems.javascript.marking import MARKING
from greenproof.ecosystems.javascript.stryker import stryker_for
from greenproof.ecosystems.variants import VariantSupport, is_own_code

# As in `vite.config.ts` or `types.d.ts`: settings, declarations, bundles, examples and benchmarks.
_NOT_PRODUCT_CODE = frozenset({"config", "conf", "d", "min", "stories", "bench"})


def _is_under_test(path: str, text: str) -> bool:
    _, *endings = path.rpartition("/")[2].split(".")
    has_a_kind = len(endings) > 1
    return is_own_code(path, text) and not (has_a_kind and endings[-2] in _NOT_PRODUCT_CODE)


def _crashing_on_load(content: bytes) -> bytes:
    return content + b"\n;throw new Error()\n"


VARIANTS = VariantSupport(
    is_under_test=_is_under_test,
    # The type checker, esbuild, or a parser. Bad JSON or a bad pattern is a SyntaxError at run time.
    build_failure=re.compile(r"\bTS\d{4,5}\b|Transform failed|SyntaxError: (?!.*(JSON|regular expression))"),
    crashing_on_load=_crashing_on_load,
    shared_resource=re.compile(r"\.listen\(\s*[^0)]|writeFile|mkdir|createConnection"),
    marking=MARKING,
    tool_for=stryker_for,
)
