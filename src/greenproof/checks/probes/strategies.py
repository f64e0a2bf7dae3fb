"""Generates arguments with Hypothesis, from a function's type hints and the inputs seen in tests.

If tests call `mean([3, 5])`, this makes other lists of small whole numbers. Values are plain data: a
number, a text, a truth value, None, or a `Node`. The list `[3, 5]` is `Node("list", "", (3, 5))`. A dict,
and the arguments of a call, are nodes whose parts are "pair" nodes, each a key and a value.
"""

import random
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress

import hypothesis
from hypothesis import configuration
from hypothesis import strategies as st
from hypothesis.errors import HypothesisException

from greenproof.ecosystems.values import Data, Node, TypeHint, kind_of, pair, without_its_key

Strategy = st.SearchStrategy[Data]
_LETTERS = "abcxyzAZ019 .,-_"
_MOST_ITEMS = 6  # in a generated collection
_MOST_FIELDS = 12  # of a tuple or a dict whose parts are generated
_MOST_SEEN_ITEMS = 50
_MOST_SEEN_CHARACTERS = 200


def arguments(seen: Sequence[Node], hints: Mapping[str, TypeHint | None]) -> st.SearchStrategy[Node]:
    """Calls in the shape of the first one seen. Objects are left as the tests made them."""
    first = seen[0]
    names = _names(first)
    alike = [call for call in seen if call.name == first.name and _names(call) == names]
    each = []
    for position, name in enumerate(names):
        options = [_like([call.values[position] for call in alike])]
        if hint := hints.get(str(name)):
            options.append(_of_type(hint))
        each.append(st.one_of(options))
    return st.tuples(*each).map(lambda values: first._replace(parts=tuple(map(pair, names, values))))


def _names(call: Node) -> list[Data]:
    return [name for name, _ in call.pairs]


def _of_type(hint: TypeHint) -> Strategy:
    inner = [_of_type(one) for one in hint.inner]
    match hint.kind:
        case "like":
            return _like(hint.examples)
        case "one of":
            return st.sampled_from(hint.examples)
        case "either":  # a union
            return st.one_of(inner)
        case "row":  # a tuple with one value of each inner type
            return st.tuples(*inner).map(lambda parts: Node("tuple", "", parts))
        case "dict":
            return _collections("dict", st.builds(pair, *inner))
    return _collections(hint.kind, inner[0])


def _like(seen: Sequence[Data]) -> Strategy:
    """Values of any of the kinds that were seen."""
    by_kind: dict[object, list[Data]] = defaultdict(list)
    for value in seen:
        by_kind[kind_of(value) or type(value)].append(value)
    return st.one_of([_of_one_kind(values) for values in by_kind.values()])


def _of_one_kind(seen: list[Data]) -> Strategy:
    first, known = seen[0], st.sampled_from(seen)
    if isinstance(first, bool):
        return st.booleans()
    if isinstance(first, int | float):
        return _numbers([value for value in seen if isinstance(value, int | float)]) | known
    if isinstance(first, str):
        return _texts([str(value) for value in seen])
    fresh = _nodes([value for value in seen if isinstance(value, Node)]) if isinstance(first, Node) else None
    return known if fresh is None else fresh | known


def _numbers(seen: list[int | float]) -> Strategy:
    most = min(10**9, int(2 * max(map(abs, seen))) + 10)
    # A sign that no test has is more often outside the function's domain than a bug.
    least = -most if min(seen) < 0 else 0
    if isinstance(seen[0], int):
        return st.integers(least, most)
    return st.integers(least * 4, most * 4).map(lambda quarters: quarters / 4)


def _texts(seen: list[str]) -> Strategy:
    """New texts, the ones that were seen, and those with a few characters cut out."""
    letters = sorted({*"".join(seen)[:_MOST_SEEN_CHARACTERS], *_LETTERS})
    new = st.lists(st.sampled_from(letters), max_size=12).map("".join)
    cut = st.builds(_cut, st.sampled_from(seen), st.integers(0, 30), st.integers(0, 3))
    return new | st.sampled_from(seen) | cut


def _cut(text: str, start: int, length: int) -> str:
    return text[:start] + text[start + length :]


def _nodes(seen: list[Node]) -> Strategy | None:
    """Collections of any size, and tuples and dicts in the shape of the first. None for other kinds."""
    first = seen[0]
    if first.kind in ("list", "set", "frozenset"):
        items = [part for node in seen for part in node.parts][:_MOST_SEEN_ITEMS]
        return _collections(first.kind, _like(items)) if items else None
    if first.kind not in ("tuple", "dict", "pair") or len(first.parts) > _MOST_FIELDS:
        return None
    alike = [node for node in seen if len(node.parts) == len(first.parts)]
    if first.kind == "pair":
        key = first.parts[0]
        each = [st.just(key), _like([without_its_key(node) for node in alike if node.parts[0] == key])]
    else:
        each = [_like([node.parts[position] for node in alike]) for position in range(len(first.parts))]
    return st.tuples(*each).map(lambda parts: first._replace(parts=parts))


def _collections(kind: str, items: Strategy) -> Strategy:
    return st.lists(items, max_size=_MOST_ITEMS).map(lambda parts: Node(kind, "", tuple(parts)))


@contextmanager
def _own_cache_folder() -> Iterator[None]:
    """Hypothesis keeps caches in the current folder, which is the user's."""
    before = configuration.storage_directory(intent_to_write=False).home_directory
    with tempfile.TemporaryDirectory() as folder:
        configuration.set_hypothesis_home_dir(folder)
        try:
            yield
        finally:
            configuration.set_hypothesis_home_dir(before)


def search(strategy: st.SearchStrategy[Node], wanted: Callable[[Node], bool], tries: int) -> Node | None:
    """The simplest input that is wanted, if any of the tries is. The tries are the same every time."""
    settings = hypothesis.settings(
        max_examples=tries,
        database=None,
        deadline=None,
        verbosity=hypothesis.Verbosity.quiet,
        phases=(hypothesis.Phase.generate, hypothesis.Phase.shrink),
    )
    with _own_cache_folder(), suppress(HypothesisException):
        return hypothesis.find(strategy, wanted, settings=settings, random=random.Random(0))
    return None


def sample(strategy: st.SearchStrategy[Node], size: int) -> list[Node]:
    found: dict[Node, None] = {}

    def keep_and_go_on(arguments: Node) -> bool:
        found[arguments] = None
        return False

    search(strategy, keep_and_go_on, size)
    return list(found)
