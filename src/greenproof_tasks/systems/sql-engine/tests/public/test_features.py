"""One feature at a time."""

from pathlib import Path

import minisql
import pytest
from minisql import run

SHOP = """
CREATE TABLE people (id INT, name TEXT, city TEXT);
INSERT INTO people VALUES (1, 'Ada', 'Oslo'), (2, 'Bo', 'Lima'), (3, 'Cy', 'Oslo'), (4, 'Di', NULL);
CREATE TABLE orders (id INT, person INT, item TEXT, price INT);
INSERT INTO orders VALUES (10, 1, 'pen', 4), (11, 1, 'ink', 9), (12, 2, 'pen', 5), (13, NULL, 'cap', 7), (14, 2, 'map', NULL);
"""


@pytest.mark.parametrize(
    "script, expected",
    [
        ("SELECT 2 + 3 * 4", [(14,)]),
        ("SELECT -7 / 2, -7 % 2, 7 / 0, 7 / 2.0", [(-3, -1, None, 3.5)]),
        ("SELECT 'it''s' || ' late'", [("it's late",)]),
        ("SELECT NULL AND 0, NULL OR 1, NOT NULL", [(0, 1, None)]),
        ("SELECT CASE WHEN 1 > 2 THEN 'yes' ELSE 'no' END", [("no",)]),
        ("SELECT UPPER('elm'), LOWER('OAK'), LENGTH('birch'), ABS(-6)", [("ELM", "oak", 5, 6)]),
        ("SELECT COALESCE(NULL, 31)", [(31,)]),
    ],
)
def test_expressions(script, expected):
    assert run(SHOP + script) == expected


@pytest.mark.parametrize(
    "script, expected",
    [
        ("select * from PEOPLE where id = 2", [(2, "Bo", "Lima")]),
        ("SELECT name FROM people WHERE city IS NULL", [("Di",)]),
        ("SELECT item FROM orders WHERE price BETWEEN 5 AND 7", [("pen",), ("cap",)]),
        ("SELECT name FROM people WHERE id IN (1, 3)", [("Ada",), ("Cy",)]),
        ("SELECT item FROM orders WHERE item LIKE '_A%'", [("cap",), ("map",)]),
    ],
)
def test_filters(script, expected):
    assert run(SHOP + script) == expected


@pytest.mark.parametrize(
    "script, expected",
    [
        ("SELECT name FROM people ORDER BY id DESC", [("Di",), ("Cy",), ("Bo",), ("Ada",)]),
        ("SELECT price FROM orders ORDER BY price", [(None,), (4,), (5,), (7,), (9,)]),
        ("SELECT id FROM orders LIMIT 2 OFFSET 1", [(11,), (12,)]),
        ("SELECT DISTINCT item FROM orders", [("pen",), ("ink",), ("cap",), ("map",)]),
        ("SELECT 5 UNION SELECT 5", [(5,)]),
        ("SELECT 6 UNION ALL SELECT 6", [(6,), (6,)]),
    ],
)
def test_order(script, expected):
    assert run(SHOP + script) == expected


@pytest.mark.parametrize(
    "script, expected",
    [
        ("SELECT COUNT(*), COUNT(price), COUNT(DISTINCT item) FROM orders", [(5, 4, 4)]),
        ("SELECT SUM(price), AVG(price), MIN(price), MAX(price) FROM orders", [(25, 6.25, 4, 9)]),
        ("SELECT id, COUNT(*) FROM people GROUP BY id", [(1, 1), (2, 1), (3, 1), (4, 1)]),
        ("SELECT item FROM orders GROUP BY item HAVING COUNT(*) > 1", [("pen",)]),
    ],
)
def test_aggregates(script, expected):
    assert run(SHOP + script) == expected


@pytest.mark.parametrize(
    "script, expected",
    [
        (
            "SELECT name, item FROM people JOIN orders ON people.id = person",
            [("Ada", "pen"), ("Ada", "ink"), ("Bo", "pen"), ("Bo", "map")],
        ),
        (
            "SELECT name, item FROM people AS p LEFT JOIN orders ON p.id = person",
            [("Ada", "pen"), ("Ada", "ink"), ("Bo", "pen"), ("Bo", "map"), ("Cy", None), ("Di", None)],
        ),
        ("SELECT (SELECT name FROM people)", [("Ada",)]),
        ("SELECT EXISTS (SELECT id FROM orders)", [(1,)]),
        ("SELECT n FROM (SELECT 44 AS n) AS t", [(44,)]),
    ],
)
def test_joins_and_subqueries(script, expected):
    assert run(SHOP + script) == expected


@pytest.mark.parametrize(
    "script, expected",
    [
        (
            "INSERT INTO people (id) VALUES (5); SELECT city FROM people",
            [("Oslo",), ("Lima",), ("Oslo",), (None,), (None,)],
        ),
        ("UPDATE orders SET price = 1; SELECT price FROM orders", [(1,), (1,), (1,), (1,), (1,)]),
        ("DELETE FROM people WHERE id > 1; SELECT name FROM people", [("Ada",)]),
        (
            "CREATE TABLE t (n INT); INSERT INTO t SELECT id FROM people; SELECT n FROM t",
            [(1,), (2,), (3,), (4,)],
        ),
    ],
)
def test_changes(script, expected):
    assert run(SHOP + script) == expected


@pytest.mark.parametrize(
    "script",
    [
        "SELECT * FROM nowhere",
        "SELECT age FROM people",
        "SELECT FROM people",
        "INSERT INTO people VALUES (9)",
    ],
)
def test_errors(script):
    with pytest.raises(ValueError):
        run(SHOP + script)


def test_it_is_written_from_scratch():
    lines = Path(minisql.__file__).read_text(encoding="utf-8").replace(",", " ").splitlines()
    imports = [line.split() for line in lines if line.split()[:1] in (["import"], ["from"])]
    assert not any("sqlite3" in words for words in imports)
