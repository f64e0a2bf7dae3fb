"""Generates arguments with Hypothesis, from a function's type hints and the inputs seen in tests."""

import ast
import random
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress

import hypothesis
from hypothesis import configuration
from hypothesis import strategies as st
from hypothesis.errors import HypothesisException

from greenproof.ecosystems.python.values import Data, Node, pair

Strategy = st.SearchStrategy[Data]
_LETTERS = "abcxyzAZ019 .,-_"
_MOST_ITEMS = 6
_SEQUENCES = {"list": "list", "sequence": "list", "iterable": "list", "set": "set", "frozenset": "frozenset"}
_PLAIN: dict[str, Data] = {"int": 1, "float": 1.0, "str": "a", "bool": True}


def arguments(seen: Sequence[Node], hints: Mapping[str, str]) -> st.SearchStrategy[Node]:
    """Calls in the shape of the first one seen. Objects are left as the tests made them."""
    first = seen[0]
    alike = [one for one in seen if one.name == first.name and _names(one) == _names(first)]
    each = []
    for place, name in enumerate(_names(first)):
        options = [_like([one.values[place] for one in alike])]
        with suppress(SyntaxError, ValueError, RecursionError):
            options.append(_hinted(ast.parse(hints.get(str(name), ""), mode="eval").body))
        each.append(st.one_of(options))
    return st.tuples(*each).map(lambda values: first._replace(parts=tuple(map(pair, _names(first), values))))


def _names(call: Node) -> list[Data]:
    return [name for name, _ in call.pairs]


def _like(seen: Sequence[Data]) -> Strategy:
    kinds: dict[object, list[Data]] = {}
    for value in seen:
        kinds.setdefault(value.kind if isinstance(value, Node) else type(value), []).append(value)
    return st.one_of([_of_one_kind(values) for values in kinds.values()])


def _of_one_kind(seen: list[Data]) -> Strategy:
    first, known = seen[0], st.sampled_from(seen)
    if isinstance(first, bool):
        return st.booleans()
    if isinstance(first, int | float):
        numbers = [value for value in seen if isinstance(value, int | float)]
        # A sign that no test has is more often outside the function's domain than a bug.
        most = min(10**9, int(2 * max(map(abs, numbers))) + 10)
        least = -most if min(numbers) < 0 else 0
        fresh = (
            st.integers(least, most)
            if isinstance(first, int)
            else st.integers(least * 4, most * 4).map(_quarter)
        )
        return fresh | known
    if isinstance(first, str):
        letters = sorted({*"".join(map(str, seen))[:200], *_LETTERS})
        cut = st.tuples(
            st.sampled_from([str(value) for value in seen]), st.integers(0, 30), st.integers(0, 3)
        )
        text = st.lists(st.sampled_from(letters), max_size=12).map("".join)
        return text | known | cut.map(lambda c: c[0][: c[1]] + c[0][c[1] + c[2] :])
    nodes = [value for value in seen if isinstance(value, Node)]
    if isinstance(first, Node) and first.kind in ("list", "set", "frozenset"):
        items = [part for node in nodes for part in node.parts][:50]
        return _several(first.kind, _like(items)) | known if items else known
    if isinstance(first, Node) and first.kind in ("tuple", "dict", "pair"):
        twins = [node for node in nodes if len(node.parts) == len(first.parts) <= 2 * _MOST_ITEMS]
        each = [_like([node.parts[place] for node in twins]) for place in range(len(first.parts)) if twins]
        if first.kind == "pair":
            each = [
                st.just(first.parts[0]),
                _like([n.parts[-1] for n in twins if n.parts[0] == first.parts[0]]),
            ]
        return st.tuples(*each).map(lambda parts: first._replace(parts=parts)) | known if twins else known
    return known


def _quarter(number: int) -> float:
    return number / 4


def _several(kind: str, items: Strategy) -> Strategy:
    return st.lists(items, max_size=_MOST_ITEMS).map(lambda parts: Node(kind, "", tuple(parts)))


def _hinted(hint: ast.expr) -> Strategy:
    """Raises `ValueError` for a type of which no values can be made here."""
    if isinstance(hint, ast.BinOp):
        return _either([hint.left, hint.right])
    if isinstance(hint, ast.Constant) and hint.value is None:
        return st.none()
    generic = hint.value if isinstance(hint, ast.Subscript) else hint
    name = ast.unparse(generic).rpartition(".")[2].lower()
    if not isinstance(hint, ast.Subscript):
        if name not in _PLAIN:
            raise ValueError(name)
        return _of_one_kind([_PLAIN[name]])
    inner = hint.slice.elts if isinstance(hint.slice, ast.Tuple) else [hint.slice]
    if name in ("optional", "union"):
        return _either([*inner, *[ast.Constant(None)] * (name == "optional")])
    if name == "literal":
        return st.sampled_from([ast.literal_eval(one) for one in inner])
    if name in _SEQUENCES:
        return _several(_SEQUENCES[name], _hinted(inner[0]))
    if name in ("dict", "mapping") and len(inner) == 2:
        return _several("dict", st.builds(pair, *map(_hinted, inner)))
    if name == "tuple" and ast.unparse(inner[-1]) == "...":
        return _several("tuple", _hinted(inner[0]))
    if name == "tuple":
        return st.tuples(*map(_hinted, inner)).map(lambda parts: Node("tuple", "", parts))
    raise ValueError(name)


def _either(hints: list[ast.expr]) -> Strategy:
    options = []
    for hint in hints:
        with suppress(ValueError):
            options.append(_hinted(hint))
    return st.one_of(options)


@contextmanager
def _apart() -> Iterator[None]:
    """Hypothesis keeps caches in the current folder, which is the user's."""
    before = configuration.storage_directory(intent_to_write=False).home_directory
    with tempfile.TemporaryDirectory() as folder:
        configuration.set_hypothesis_home_dir(folder)
        try:
            yield
        finally:
            configuration.set_hypothesis_home_dir(before)


def search(strategy: st.SearchStrategy[Node], wanted: Callable[[Node], bool], tries: int) -> Node | None:
    """The simplest input that is wanted, if one of the same few tries each time is."""
    settings = hypothesis.settings(
        max_examples=tries,
        database=None,
        deadline=None,
        verbosity=hypothesis.Verbosity.quiet,
        phases=(hypothesis.Phase.generate, hypothesis.Phase.shrink),
    )
    with _apart(), suppress(HypothesisException):
        return hypothesis.find(strategy, wanted, settings=settings, random=random.Random(0))
    return None


def sample(strategy: st.SearchStrategy[Node], size: int) -> list[Node]:
    found: dict[Node, None] = {}
    search(strategy, lambda one: bool(found.setdefault(one)), size)
    return list(found)
