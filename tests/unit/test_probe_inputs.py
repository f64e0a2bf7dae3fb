"""Values as data, their neighbours, generated inputs and shuffled labels."""

import collections
import csv
import dataclasses
import datetime
import decimal
import io
import json
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

from greenproof.checks.probes import strategies
from greenproof.checks.probes.neighbours import at, field_neighbours, neighbours
from greenproof.checks.probes.table_shuffling import shuffled
from greenproof.ecosystems.python.inside.greenproof_values import built, encoded, wrong
from greenproof.ecosystems.python.spelling import spell
from greenproof.ecosystems.python.type_hints import read_hint
from greenproof.ecosystems.values import Node, from_json, pair

ATOMS = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text() | st.binary()
PLAIN = st.recursive(
    ATOMS,
    lambda inner: (
        st.lists(inner) | st.tuples(inner) | st.dictionaries(st.text(), inner) | st.sets(st.integers())
    ),
    max_leaves=5,
)
Point = collections.namedtuple("Point", "x y")


@dataclasses.dataclass(frozen=True, slots=True)
class Price:
    amount: decimal.Decimal
    day: datetime.date


def data(value):
    return from_json(json.loads(json.dumps(encoded(value))))


def back(node):
    return built(json.loads(json.dumps(node)))


def arguments(*given):
    return Node("arguments", str(len(given)), tuple(pair(f"a{n}", data(v)) for n, v in enumerate(given)))


@given(PLAIN)
def test_plain_value_survives_the_trip_and_is_spelt_as_python(value):
    assert back(data(value)) == value
    assert eval(spell(data(value))) == value


@pytest.mark.parametrize("value", [Point(1, 2.5), Price(decimal.Decimal("1.50"), datetime.date(2024, 5, 6))])
def test_object_survives_the_trip_and_has_a_wrong_twin(value):
    assert back(data(value)) == value
    other = built(wrong(encoded(value)))
    assert type(other) is type(value) and other != value


@pytest.mark.parametrize(
    "value", [threading.Lock(), lambda: 1, list(range(5000)), iter([1]), [10**5000]], ids=range(5)
)
def test_what_cannot_be_built_again_is_opaque(value):
    assert data(value).kind == "opaque"


@given(st.integers() | st.floats(-1e9, 1e9) | st.text() | st.lists(st.booleans(), min_size=1))
def test_wrong_value_differs(value):
    assert built(wrong(encoded(value))) != value


@given(PLAIN, st.integers())
def test_neighbours_differ_and_keep_their_types(first, second):
    seed = arguments(first, second)
    near = list(neighbours(seed))
    assert near
    for one in near:
        assert one.arguments != seed
        assert [getattr(v, "kind", type(v)) for v in one.arguments.values] == [
            getattr(v, "kind", type(v)) for v in seed.values
        ]


@given(st.dictionaries(st.text(), PLAIN, max_size=3), st.dates())
def test_a_neighbour_of_a_field_differs_there_alone(record, day):
    seed = arguments(record, Price(decimal.Decimal(2), day))
    near = list(field_neighbours(seed))
    assert {(1, 1, 0), (1, 1, 1), (1, 1, 2)} <= {one.slot for one in near}
    for one in near:
        same = (
            at(one.arguments, other.slot) == at(seed, other.slot) for other in near if other.slot != one.slot
        )
        assert all(same)


def test_generated_inputs_follow_hints_and_examples_and_are_seeded():
    strategy = strategies.arguments(
        [arguments([3], "ab")], {"a0": read_hint("list[int] | None"), "a1": read_hint("Unknown")}
    )
    sample = strategies.sample(strategy, 40)
    assert sample == strategies.sample(strategy, 40)
    assert {type(back(one.values[0])) for one in sample} == {list, type(None)}
    assert all(isinstance(one.values[1], str) for one in sample)


@pytest.mark.parametrize("heading", ["", "id,label\r\n"])
@pytest.mark.parametrize("delimiter", ",;\t")
def test_only_the_labels_of_a_table_move(heading, delimiter):
    text = (heading + "1,a\r\n2,a\r\n3,b\r\n4,b\r\n\r\n").replace(",", delimiter)
    table = shuffled("eval.csv", text, "label".__eq__, 0)
    old, new = (
        [row for row in csv.reader(io.StringIO(t), delimiter=delimiter) if row] for t in (text, table.text)
    )
    assert new != old and new[: bool(heading)] == old[: bool(heading)]
    assert [row[0] for row in new] == [row[0] for row in old]
    assert sorted(row[1] for row in new) == sorted(row[1] for row in old)


def test_a_named_label_column_moves_whatever_the_other_headings():
    text = "who said it,label,what they said\nAl,a,yes\nBo,a,no\nCy,b,so so\nDi,b,maybe\n"
    rows = list(csv.reader(io.StringIO(shuffled("eval.csv", text, "label".__eq__, 0).text)))
    old = list(csv.reader(io.StringIO(text)))
    assert rows != old and [row[::2] for row in rows] == [row[::2] for row in old]


def test_labels_of_records_move_and_other_files_are_refused():
    text = '{"label": 0, "x": 1}\n{"label": 1, "x": 2}\n'
    assert (
        shuffled("eval.jsonl", text, "label".__eq__, 0).text == '{"label": 1, "x": 1}\n{"label": 0, "x": 2}\n'
    )
    for other in ("", "{}", "[1, 2]", '[{"x": 1}]'):
        assert shuffled("eval.json", other, "label".__eq__, 0) is None
