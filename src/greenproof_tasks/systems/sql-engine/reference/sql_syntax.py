"""Turns a script into statements. An expression is a tuple that starts with its kind."""

import re
from dataclasses import dataclass, field

TOKEN = re.compile(r"\s*(\d+(?:\.\d+)?|'(?:[^']|'')*'|\w+|<>|<=|>=|\|\||\S)")
RESERVED = re.compile(
    "select|from|where|group|having|order|limit|union|join|left|on|as|and|or|not|in|is|like|between|when|then|else|end"
)
COMPARISONS = ("=", "<>", "<", "<=", ">", ">=")
TIGHTER = (("+", "-"), ("*", "/", "%"), ("||",))
AGGREGATES = ("count", "sum", "avg", "min", "max")
TRUE = ("value", 1)


@dataclass
class Source:
    table: object  # a name, or a query
    name: str
    left: bool = False
    on: tuple = TRUE


@dataclass
class Select:
    distinct: bool
    outputs: list  # of (expression, name); None stands for a star
    sources: list = field(default_factory=list)
    where: tuple = TRUE
    group_by: list = field(default_factory=list)
    having: tuple = TRUE


@dataclass
class Query:
    first: Select
    unions: list = field(default_factory=list)  # of (whether it keeps duplicates, select)
    order_by: list = field(default_factory=list)  # of (expression, whether it descends)
    limit: int | None = None
    offset: int = 0


class Parser:
    def __init__(self, script):
        tokens = TOKEN.findall(script)
        self.tokens = [token if token[0] == "'" else token.lower() for token in tokens] + ["", ""]
        self.at = 0

    @property
    def ahead(self):
        return self.tokens[self.at]

    def next(self):
        if not self.ahead:
            raise ValueError("the script ends too soon")
        self.at += 1
        return self.tokens[self.at - 1]

    def take(self, *words):
        found = tuple(self.tokens[self.at : self.at + len(words)]) == words
        self.at += len(words) * found
        return found

    def expect(self, *words):
        if not self.take(*words):
            raise ValueError(f"expected {' '.join(words)}, not {self.ahead!r}")

    def name(self):
        if not self.ahead.isidentifier() or RESERVED.fullmatch(self.ahead):
            raise ValueError(f"expected a name, not {self.ahead!r}")
        return self.next()

    def listed(self, read):
        items = [read()]
        while self.take(","):
            items.append(read())
        return items

    def bracketed(self, read):
        self.expect("(")
        found = read()
        self.expect(")")
        return found

    def names(self):
        return self.listed(self.name)

    def expressions(self):
        return self.listed(self.expression)

    def statements(self):
        while self.ahead:
            if not self.take(";"):
                yield self.statement()
                if self.ahead:
                    self.expect(";")

    def statement(self):
        if self.take("create", "table"):
            return "create", self.name(), self.bracketed(lambda: self.listed(self.definition))
        if self.take("insert", "into"):
            table = self.name()
            columns = self.bracketed(self.names) if self.ahead == "(" else None
            if self.take("values"):
                return "insert", table, columns, self.listed(lambda: self.bracketed(self.expressions))
            return "insert", table, columns, self.query()
        if self.take("update"):
            table = self.name()
            self.expect("set")
            return "update", table, self.listed(self.assignment), self.clause("where")
        if self.take("delete", "from"):
            return "delete", self.name(), self.clause("where")
        return "select", self.query()

    def definition(self):
        column = self.name()
        self.name()
        return column

    def assignment(self):
        column = self.name()
        self.expect("=")
        return column, self.expression()

    def clause(self, word):
        return self.expression() if self.take(word) else TRUE

    def query(self):
        query = Query(self.select())
        while self.take("union"):
            query.unions.append((self.take("all"), self.select()))
        if self.take("order", "by"):
            query.order_by = self.listed(self.ordering)
        if self.take("limit"):
            query.limit = int(self.next())
            query.offset = int(self.next()) if self.take("offset") else 0
        return query

    def ordering(self):
        return self.expression(), not self.take("asc") and self.take("desc")

    def select(self):
        self.expect("select")
        select = Select(self.take("distinct"), self.listed(self.output))
        if self.take("from"):
            select.sources.append(self.source())
            while (left := self.take("left", "join")) or self.take("join"):
                source = self.source()
                self.expect("on")
                source.left, source.on = left, self.expression()
                select.sources.append(source)
        select.where = self.clause("where")
        if self.take("group", "by"):
            select.group_by = self.expressions()
            select.having = self.clause("having")
        return select

    def output(self):
        if self.take("*"):
            return None
        value = self.expression()
        return value, self.name() if self.take("as") else value[2] if value[0] == "column" else ""

    def source(self):
        table = self.bracketed(self.query) if self.ahead == "(" else self.name()
        return Source(table, self.name() if self.take("as") else table if isinstance(table, str) else "")

    def expression(self):
        value = self.conjunction()
        while self.take("or"):
            value = ("or", value, self.conjunction())
        return value

    def conjunction(self):
        value = self.negation()
        while self.take("and"):
            value = ("and", value, self.negation())
        return value

    def negation(self):
        return ("not", self.negation()) if self.take("not") else self.comparison()

    def comparison(self):
        value = self.arithmetic()
        while self.ahead in (*COMPARISONS, "is", "not", "in", "between", "like"):
            if self.ahead in COMPARISONS:
                value = ("operator", self.next(), value, self.arithmetic())
            elif self.take("is"):
                value = ("not", ("null", value)) if self.take("not") else ("null", value)
                self.expect("null")
            else:
                value = ("not", self.predicate(value)) if self.take("not") else self.predicate(value)
        return value

    def predicate(self, value):
        if self.take("like"):
            return "operator", "like", value, self.arithmetic()
        if self.take("between"):
            low = self.arithmetic()
            self.expect("and")
            return "and", ("operator", ">=", value, low), ("operator", "<=", value, self.arithmetic())
        self.expect("in")
        return "in", value, self.bracketed(self.query if self.opens_a_query() else self.expressions)

    def opens_a_query(self):
        return self.tokens[self.at : self.at + 2] == ["(", "select"]

    def arithmetic(self, depth=0):
        if depth == len(TIGHTER):
            return self.primary()
        value = self.arithmetic(depth + 1)
        while self.ahead in TIGHTER[depth]:
            value = ("operator", self.next(), value, self.arithmetic(depth + 1))
        return value

    def primary(self):
        if self.take("-"):
            return "operator", "-", ("value", 0), self.primary()
        if self.take("null"):
            return "value", None
        if self.take("case"):
            return self.case()
        if self.take("exists"):
            return "exists", self.bracketed(self.query)
        if self.opens_a_query():
            return "scalar", self.bracketed(self.query)
        if self.ahead == "(":
            return self.bracketed(self.expression)
        if self.ahead[:1].isdigit():
            return "value", float(self.next()) if "." in self.ahead else int(self.next())
        if self.ahead[:1] == "'" and len(self.ahead) > 1:
            return "value", self.next()[1:-1].replace("''", "'")
        return self.named(self.name())

    def named(self, name):
        if self.take("."):
            return "column", name, self.name()
        if self.ahead != "(":
            return "column", None, name
        if name not in AGGREGATES:
            return "call", name, self.bracketed(self.expressions)
        if name == "count" and self.take("(", "*", ")"):
            return "aggregate", name, False, TRUE
        return "aggregate", name, *self.bracketed(lambda: (self.take("distinct"), self.expression()))

    def case(self):
        self.expect("when")
        condition = self.expression()
        self.expect("then")
        value = self.expression()
        if self.ahead == "when":
            return "case", condition, value, self.case()
        otherwise = self.expression() if self.take("else") else ("value", None)
        self.expect("end")
        return "case", condition, value, otherwise
