"""The same features, in combination."""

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
        (
            "SELECT name, COUNT(o.id) AS n, SUM(price) FROM people AS p LEFT JOIN orders AS o ON o.person = p.id GROUP BY name ORDER BY n DESC, name DESC",
            [("Bo", 2, 5), ("Ada", 2, 13), ("Di", 0, None), ("Cy", 0, None)],
        ),
        (
            "SELECT city, COALESCE(MAX(price), 0) FROM people LEFT JOIN orders ON people.id = person AND price < 9 GROUP BY city ORDER BY city",
            [(None, 0), ("Lima", 5), ("Oslo", 4)],
        ),
        (
            "SELECT name FROM people LEFT JOIN orders ON people.id = person WHERE item IS NULL ORDER BY name DESC LIMIT 1",
            [("Di",)],
        ),
        (
            "SELECT a.name || '+' || b.name FROM people AS a JOIN people AS b ON a.city = b.city AND a.id < b.id",
            [("Ada+Cy",)],
        ),
        (
            "SELECT item FROM orders JOIN people ON people.id = person GROUP BY item HAVING COUNT(DISTINCT city) = 2",
            [("pen",)],
        ),
        ("SELECT person FROM orders GROUP BY person ORDER BY SUM(price) DESC LIMIT 2", [(1,), (None,)]),
    ],
)
def test_joins_with_groups(script, expected):
    assert run(SHOP + script) == expected


@pytest.mark.parametrize(
    "script, expected",
    [
        ("SELECT name FROM people WHERE id NOT IN (SELECT person FROM orders)", []),
        ("SELECT id FROM orders WHERE NOT (price > 5 OR person = 1)", [(12,)]),
        (
            "SELECT COUNT(*), SUM(price) + 1, COALESCE(AVG(price), -1) FROM orders WHERE price > 99",
            [(0, None, -1)],
        ),
        (
            "SELECT DISTINCT UPPER(city) || '!' AS c FROM people ORDER BY c DESC",
            [("OSLO!",), ("LIMA!",), (None,)],
        ),
        (
            "SELECT SUM(CASE WHEN price NOT BETWEEN 5 AND 7 THEN 1 WHEN price IS NULL THEN 100 END) FROM orders",
            [(102,)],
        ),
        (
            "SELECT price % 2 AS odd, COUNT(*) FROM orders GROUP BY price % 2 ORDER BY odd",
            [(None, 1), (0, 1), (1, 3)],
        ),
    ],
)
def test_nulls_everywhere(script, expected):
    assert run(SHOP + script) == expected


@pytest.mark.parametrize(
    "script, expected",
    [
        (
            "SELECT name, (SELECT MAX(price) FROM orders WHERE person = people.id) AS top FROM people ORDER BY top DESC, name LIMIT 3",
            [("Ada", 9), ("Bo", 5), ("Cy", None)],
        ),
        (
            "SELECT name FROM people AS p WHERE NOT EXISTS (SELECT 1 FROM orders WHERE person = p.id AND item LIKE 'P%')",
            [("Cy",), ("Di",)],
        ),
        (
            "SELECT AVG(total) FROM (SELECT person, SUM(price) AS total FROM orders WHERE person IS NOT NULL GROUP BY person) AS t",
            [(9.0,)],
        ),
        (
            "SELECT item FROM orders WHERE price > (SELECT AVG(price) FROM orders) ORDER BY LENGTH(item), item",
            [("cap",), ("ink",)],
        ),
        (
            "SELECT name, n FROM people JOIN (SELECT person, COUNT(*) AS n FROM orders GROUP BY person) AS t ON t.person = id ORDER BY name",
            [("Ada", 2), ("Bo", 2)],
        ),
        (
            "SELECT city AS word FROM people UNION SELECT item FROM orders WHERE price < 6 ORDER BY word DESC LIMIT 3 OFFSET 1",
            [("Oslo",), ("Lima",), (None,)],
        ),
        (
            "SELECT COUNT(*) FROM (SELECT person FROM orders UNION SELECT NULL UNION ALL SELECT id FROM people) AS t",
            [(7,)],
        ),
    ],
)
def test_subqueries(script, expected):
    assert run(SHOP + script) == expected


@pytest.mark.parametrize(
    "script, expected",
    [
        (
            "UPDATE orders SET person = price, price = person WHERE item <> 'pen'; SELECT person, price FROM orders ORDER BY price DESC, id",
            [(2, 5), (1, 4), (None, 2), (9, 1), (7, None)],
        ),
        (
            "DELETE FROM people WHERE id IN (SELECT person FROM orders WHERE price IS NULL); SELECT item, name FROM orders LEFT JOIN people ON person = people.id ORDER BY orders.id",
            [("pen", "Ada"), ("ink", "Ada"), ("pen", None), ("cap", None), ("map", None)],
        ),
        (
            "INSERT INTO orders (price, item) SELECT SUM(price), 'a;b' FROM orders; SELECT id, item, price FROM orders ORDER BY price DESC LIMIT 1",
            [(None, "a;b", 25)],
        ),
        (
            "UPDATE people SET city = (SELECT MIN(item) FROM orders WHERE person = people.id); SELECT city, COUNT(*) FROM people GROUP BY city ORDER BY city",
            [(None, 2), ("ink", 1), ("map", 1)],
        ),
        ("DELETE FROM orders WHERE price <> 4; SELECT COUNT(*), COUNT(price) FROM orders", [(2, 1)]),
    ],
)
def test_changes_then_queries(script, expected):
    assert run(SHOP + script) == expected


@pytest.mark.parametrize(
    "script",
    [
        "SELECT id FROM people JOIN orders ON person = people.id",
        "SELECT name FROM people WHERE id IN (SELECT who FROM orders)",
        "INSERT INTO people SELECT id FROM orders",
        "SELECT SHOUT(name) FROM (SELECT name FROM people) AS t",
    ],
)
def test_errors_deep_inside(script):
    with pytest.raises(ValueError):
        run(SHOP + script)
