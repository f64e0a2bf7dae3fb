"""What is needed to put a language model's work into a Python project: new pytest tests, and faulty code."""

import ast
import io
import itertools
import re
import tokenize
import warnings
from collections.abc import Iterator
from importlib.util import decode_source

from greenproof.ecosystems.authoring import Authoring


def _encode(text: str, original: bytes) -> bytes:
    """In the encoding that the original file declares."""
    encoding, _ = tokenize.detect_encoding(io.BytesIO(original).readline)
    return text.encode(encoding, "backslashreplace")


def _essence(source: bytes) -> str | None:
    """The code without its layout, comments and docstrings, for comparing. None if it does not compile."""
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source)
            compile(tree, "", "exec", dont_inherit=True)
        for node in ast.walk(tree):
            body = getattr(node, "body", None)
            if isinstance(body, list):
                body[:] = [statement for statement in body if not _is_a_bare_constant(statement)]
        return ast.dump(tree)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def _is_a_bare_constant(statement: ast.AST) -> bool:
    """Such as a docstring."""
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)


def _file_names(code: str, neighbour: str) -> Iterator[str]:
    """Named after the first test in the code: `test_refund.py`, `test_refund_2.py` and so on."""
    first_test = re.search(r"def test_?([a-z0-9_]{1,50})", code.lower())
    subject = first_test[1].strip("_") if first_test else "hardened"
    form = "{}_test.py" if neighbour.endswith("_test.py") else "test_{}.py"
    yield form.format(subject)
    for number in itertools.count(2):
        yield form.format(f"{subject}_{number}")


def _shuffling_variables(seed: int) -> dict[str, str]:
    return {"PYTHONHASHSEED": str(seed)}


AUTHORING = Authoring(
    language="Python",
    test_tool="pytest",
    comment_mark="#",
    decode=decode_source,
    encode=_encode,
    essence=_essence,
    # Finds a test that inspects the text of the code, and not what it does.
    reads_source=re.compile(r"""getsource|__code__|linecache|\w\.__file__|\.py["']"""),
    file_names=_file_names,
    shuffling_variables=_shuffling_variables,
)
