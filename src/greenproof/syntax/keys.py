"""Reduces code to a key that ignores how it is written, and that is the same in every process.

Layout, comments, quotes, annotations, assertion messages, the names of local variables, the way a
name is imported and each library's spelling of an assertion all leave the key unchanged.
"""

from collections.abc import Collection, Mapping

from greenproof.syntax.code import Code

Key = tuple[str, ...]
LITERAL = "="  # starts the token of a literal value
SELVES = ("self", "cls", "this")


def variables_of(function: Code) -> set[str]:
    """The names that a function binds in its own scope."""
    names: set[str] = set()
    for code in function.walk(functions=False):
        if code.kind == "other" and code.name.startswith(("global", "nonlocal")):
            return set()
        if code.kind == "loop" or (code.kind == "assign" and code.name == ":="):
            names.update(code[0].targets)
    return names


class Keys:
    """Makes the keys of one test or definition, and notes the names that it mentions."""

    def __init__(self, imports: Mapping[str, str], variables: Collection[str] = ()) -> None:
        self._imports = imports
        self._variables = variables
        self._numbers: dict[str, int] = {}
        self.uses: set[str] = set()  # names that its file may define
        self.mentions: set[str] = set()  # every name, members and keywords included

    def of(self, code: Code) -> Key:
        tokens: list[str] = []
        self._add(code, tokens)
        return tuple(tokens)

    def _add(self, code: Code, tokens: list[str]) -> None:
        kind, name = code.kind, code.name
        if kind == "name":
            tokens.append(self._name(name))
        elif kind == "value":
            if isinstance(code.value, str) and code.value.isidentifier():
                self.uses.add(code.value)  # `usefixtures("db")` names a definition
                self.mentions.add(code.value)
            tokens.append(LITERAL + name)
        elif kind == "member":
            start = len(tokens)
            self._add(code[0], tokens)
            self.mentions.add(name)
            if code[0].name in SELVES:
                self.uses.add(name)
            plain = len(tokens) == start + 1 and tokens[-1][:1].isidentifier()
            tokens.append(f"{tokens.pop()}.{name}" if plain else name)
        else:
            if kind == "keyword":
                self.mentions.add(name)
            tokens += [f"({kind}", name] if name and kind != "assign" else [f"({kind}{name}"]
            for part in (*code.marks, *code.parts):
                self._add(part, tokens)
            tokens.append(")")

    def _name(self, name: str) -> str:
        if name in self._variables:
            return f"${self._numbers.setdefault(name, len(self._numbers))}"
        full = self._imports.get(name, name)
        self.uses.add(name)
        self.mentions.update(full.split("."))
        return full
