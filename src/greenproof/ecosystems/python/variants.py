"""How Python's tests are run against variants: copies of the code with a fault put in or an edit undone."""

from importlib.util import decode_source

from greenproof.ecosystems.python.fork_routes import open_fork_routes
from greenproof.ecosystems.python.syntax import syntax_fault
from greenproof.ecosystems.variants import VariantSupport


def _is_under_test(path: str, text: str) -> bool:
    """Every file is: generated files and migrations are passed over earlier, when faults are chosen."""
    return True


def _compiles(before: bytes, after: bytes) -> bool:
    """Where this interpreter is too old for the file as it was, it cannot judge the edit."""
    return not syntax_fault(decode_source(after)) or bool(syntax_fault(decode_source(before)))


def _crashing_on_load(content: bytes) -> bytes:
    return b"raise RuntimeError('greenproof broke this file to see if any test loads it')\n"


VARIANTS = VariantSupport(
    is_under_test=_is_under_test,
    compiles=_compiles,
    crashing_on_load=_crashing_on_load,
    fast_routes=open_fork_routes,
)
