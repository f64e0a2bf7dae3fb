"""Runs statements on tables that are lists of tuples."""

from dataclasses import dataclass, replace

from sql_syntax import Parser, Query
from sql_values import AGGREGATES, FUNCTIONS, OPERATORS, among, both, negated


@dataclass
class Table:
    columns: list
    rows: list

    def place(self, column):
        if column not in self.columns:
            raise ValueError(f"no column {column}")
        return self.columns.index(column)


@dataclass
class Scope:
    """One row, with a (source, column) for each of its values."""

    heading: list
    row: tuple
    outer: "Scope | None" = None
    group: list | None = None  # the scopes that an aggregate runs over

    def value(self, source, column):
        places = [n for n, (own, name) in enumerate(self.heading) if name == column and source in (None, own)]
        if len(places) == 1:
            return self.row[places[0]]
        if places or not self.outer:
            raise ValueError(f"the column {column} is {'ambiguous' if places else 'unknown'}")
        return self.outer.value(source, column)


def aggregates(node):
    if not isinstance(node, tuple | list) or not node or node[0] in ("value", "column"):
        return False
    return node[0] == "aggregate" or any(map(aggregates, node))


def distinct(pairs):
    """The first of each (row, scope) with the same row."""
    firsts = {}
    for row, scope in pairs:
        firsts.setdefault(row, scope)
    return list(firsts.items())


class Database:
    def __init__(self):
        self.tables = {}
        self.result = []

    def table(self, name):
        if name not in self.tables:
            raise ValueError(f"no table {name}")
        return self.tables[name]

    def scopes(self, name):
        table = self.table(name)
        return [Scope([(name, column) for column in table.columns], row) for row in table.rows]

    def create(self, name, columns):
        if name in self.tables:
            raise ValueError(f"the table {name} exists")
        self.tables[name] = Table(columns, [])

    def insert(self, name, columns, given):
        table = self.table(name)
        places = [table.place(column) for column in columns or table.columns]
        if isinstance(given, Query):
            rows = self.query(given).rows
        else:
            rows = [[self.evaluate(node, Scope([], ())) for node in row] for row in given]
        for row in rows:
            values = dict(zip(places, row, strict=True))
            table.rows.append(tuple(map(values.get, range(len(table.columns)))))

    def update(self, name, assignments, where):
        table, rows = self.table(name), []
        nodes = {table.place(column): node for column, node in assignments}
        for scope in self.scopes(name):
            changes = nodes if self.evaluate(where, scope) else {}
            values = {place: self.evaluate(node, scope) for place, node in changes.items()}
            rows.append(tuple(values.get(place, old) for place, old in enumerate(scope.row)))
        table.rows = rows

    def delete(self, name, where):
        self.table(name).rows = [scope.row for scope in self.scopes(name) if not self.evaluate(where, scope)]

    def select(self, query):
        self.result = self.query(query).rows

    def query(self, query, outer=None):
        names, pairs = self.block(query.first, outer)
        for keeps_duplicates, select in query.unions:
            more_names, more = self.block(select, outer)
            if len(more_names) != len(names):
                raise ValueError("the sides of a union differ in width")
            pairs = pairs + more if keeps_duplicates else distinct(pairs + more)
        for node, descends in reversed(query.order_by):
            pairs.sort(key=self.sort_key(node, names), reverse=descends)
        return Table(names, [row for row, _ in pairs][query.offset :][: query.limit])

    def sort_key(self, node, names):
        def key(pair):
            named = node[:2] == ("column", None) and node[2] in names
            value = pair[0][names.index(node[2])] if named else self.evaluate(node, pair[1])
            return (0, 0) if value is None else (1, value)

        return key

    def block(self, select, outer):
        """The names of its outputs, and each row with the scope that it came from."""
        heading, rows = self.joined(select.sources, outer)
        blank = Scope(heading, (None,) * len(heading), outer, [])
        outputs = [output for output in select.outputs if output]
        for node in (select.where, *(node for node, _ in outputs)):
            self.evaluate(node, blank)  # an unknown name is an error even with no rows
        scopes = [scope for row in rows if self.evaluate(select.where, scope := Scope(heading, row, outer))]
        if select.group_by:
            groups = {}
            for scope in scopes:
                key = tuple(self.evaluate(node, scope) for node in select.group_by)
                groups.setdefault(key, []).append(scope)
            scopes = [replace(group[0], group=group) for group in groups.values()]
            scopes = [scope for scope in scopes if self.evaluate(select.having, scope)]
        elif any(aggregates(node) for node, _ in outputs):
            scopes = [replace(scopes[0] if scopes else blank, group=scopes)]
        names = []
        for output in select.outputs:
            names += [output[1]] if output else [name for _, name in heading]
        pairs = [(self.projected(select.outputs, scope), scope) for scope in scopes]
        return names, distinct(pairs) if select.distinct else pairs

    def projected(self, outputs, scope):
        row = []
        for output in outputs:
            row += [self.evaluate(output[0], scope)] if output else scope.row
        return tuple(row)

    def joined(self, sources, outer):
        heading, rows = [], [()]
        for source in sources:
            named = isinstance(source.table, str)
            table = self.table(source.table) if named else self.query(source.table, outer)
            heading = heading + [(source.name, column) for column in table.columns]
            longer = []
            for row in rows:
                pairs = (row + other for other in table.rows)
                partners = [pair for pair in pairs if self.evaluate(source.on, Scope(heading, pair, outer))]
                longer += partners or [row + (None,) * len(table.columns)] * source.left
            rows = longer
        return heading, rows

    def evaluate(self, node, scope):
        def of(part):
            return self.evaluate(part, scope)

        match node:
            case "value", value:
                return value
            case "column", source, column:
                return scope.value(source, column)
            case "operator", name, left, right:
                sides = of(left), of(right)
                value = None if None in sides else OPERATORS[name](*sides)
                return int(value) if isinstance(value, bool) else value
            case "and", left, right:
                return both(of(left), of(right))
            case "or", left, right:
                return negated(both(negated(of(left)), negated(of(right))))
            case "not", inner:
                return negated(of(inner))
            case "null", inner:
                return int(of(inner) is None)
            case "in", value, Query() as query:
                return among(of(value), [row[0] for row in self.query(query, scope).rows])
            case "in", value, options:
                return among(of(value), list(map(of, options)))
            case "case", condition, value, otherwise:
                return of(value) if of(condition) else of(otherwise)
            case "exists", query:
                return int(bool(self.query(query, scope).rows))
            case "scalar", query:
                return next((row[0] for row in self.query(query, scope).rows), None)
            case "call", "coalesce", arguments:
                return next((value for value in map(of, arguments) if value is not None), None)
            case "call", name, [argument] if name in FUNCTIONS:
                return None if (value := of(argument)) is None else FUNCTIONS[name](value)
            case "aggregate", name, once, argument if scope.group is not None:
                return self.aggregate(name, once, argument, scope.group)
        raise ValueError(f"{node[1]} cannot be used here")

    def aggregate(self, name, once, argument, group):
        values = [value for scope in group if (value := self.evaluate(argument, scope)) is not None]
        values = list(dict.fromkeys(values)) if once else values
        if name == "count":
            return len(values)
        return AGGREGATES[name](values) if values else None


def run(script):
    database = Database()
    for kind, *parts in Parser(script).statements():
        getattr(database, kind)(*parts)
    return database.result
