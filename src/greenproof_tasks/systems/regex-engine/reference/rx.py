"""Each node is a function of (text, place, groups) that yields every (place, groups) it can end at."""

import string

ALL = frozenset(map(chr, range(128)))
WORD = frozenset(string.ascii_letters + string.digits + "_")
CLASSES = {"d": frozenset(string.digits), "w": WORD, "s": frozenset(string.whitespace)}
CLASSES |= {name.upper(): ALL - members for name, members in CLASSES.items()}
CLASSES |= {"n": frozenset("\n"), "t": frozenset("\t")}
REPEATS = {"*": (0, None), "+": (1, None), "?": (0, 1)}


def one_of(members):
    def node(text, at, groups):
        if text[at : at + 1] in members:
            yield at + 1, groups

    return node


def place(holds):
    def node(text, at, groups):
        if holds(text, at):
            yield at, groups

    return node


def is_boundary(text, at):
    return (at > 0 and text[at - 1] in WORD) != (text[at : at + 1] in WORD)


def sequence(parts):
    def node(text, at, groups, done=0):
        if done == len(parts):
            yield at, groups
            return
        for end, found in parts[done](text, at, groups):
            yield from node(text, end, found, done + 1)

    return node


def either(options):
    def node(text, at, groups):
        for option in options:
            yield from option(text, at, groups)

    return node


def capture(number, inner):
    def node(text, at, groups):
        for end, found in inner(text, at, groups):
            yield end, {**found, number: text[at:end]}

    return node


def reference(number):
    def node(text, at, groups):
        if number in groups and text.startswith(groups[number], at):
            yield at + len(groups[number]), groups

    return node


def ahead(inner, wanted):
    def node(text, at, groups):
        first = next(inner(text, at, groups), None)
        if bool(first) == wanted:
            yield at, first[1] if first else groups

    return node


def repeat(inner, least, most, greedy):
    def node(text, at, groups, done=0):
        if done >= least and not greedy:
            yield at, groups
        for end, found in inner(text, at, groups) if done != most else ():
            if end == at and done >= least:
                yield end, found
            else:
                yield from node(text, end, found, done + 1)
        if done >= least and greedy:
            yield at, groups

    return node


class Parser:
    def __init__(self, pattern):
        self.rest, self.groups = pattern, 0
        self.root = self.alternatives()
        if self.rest:
            raise ValueError("a bracket closes nothing")

    def take(self, token):
        found = self.rest.startswith(token)
        self.rest = self.rest.removeprefix(token)
        return found

    def next(self):
        if not self.rest:
            raise ValueError("the pattern ends too soon")
        first, self.rest = self.rest[0], self.rest[1:]
        return first

    def alternatives(self):
        options = [[]]
        while self.rest and self.rest[0] != ")":
            if self.take("|"):
                options.append([])
            else:
                options[-1].append(self.repeated(self.atom()))
        return either([sequence(parts) for parts in options])

    def repeated(self, inner):
        if self.take("{"):
            bounds, closed, self.rest = self.rest.partition("}")
            low, comma, high = bounds.partition(",")
            least = int(low)
            most = int(high) if high else None if comma else least
            if not closed or (most is not None and most < least):
                raise ValueError("bad bounds")
        elif self.rest[:1] in REPEATS:
            least, most = REPEATS[self.next()]
        else:
            return inner
        return repeat(inner, least, most, not self.take("?"))

    def atom(self):
        character = self.next()
        if character in "*+?{":
            raise ValueError("nothing to repeat")
        if character == "(":
            return self.group()
        if character == "[":
            return one_of(self.members())
        if character == "^":
            return place(lambda text, at: at == 0)
        if character == "$":
            return place(lambda text, at: at == len(text))
        if character == "\\":
            return self.escape()
        return one_of(ALL - {"\n"} if character == "." else {character})

    def group(self):
        kind = next((kind for kind in ("?:", "?=", "?!") if self.take(kind)), None)
        number = self.groups = self.groups + (kind is None)
        inner = self.alternatives()
        self.next()
        if kind is None:
            return capture(number, inner)
        return inner if kind == "?:" else ahead(inner, kind == "?=")

    def escape(self):
        if self.take("b"):
            return place(is_boundary)
        if self.take("B"):
            return place(lambda text, at: not is_boundary(text, at))
        if not self.rest[:1].isdigit():
            return one_of(self.escaped())
        number = int(self.next())
        if not 1 <= number <= self.groups:
            raise ValueError("no such group")
        return reference(number)

    def escaped(self):
        character = self.next()
        if character.isalnum() and character not in CLASSES:
            raise ValueError("unknown escape")
        return CLASSES.get(character, {character})

    def member(self):
        return self.escaped() if self.take("\\") else {self.next()}

    def members(self):
        negated, found = self.take("^"), set()
        while not (found and self.take("]")):
            low = self.member()
            if not self.rest.startswith("-]") and self.take("-"):
                high = self.member()
                if len(low) > 1 or len(high) > 1 or min(high) < min(low):
                    raise ValueError("bad range")
                low = {character for character in ALL if min(low) <= character <= min(high)}
            found |= low
        return ALL - found if negated else found


def matches(pattern, text):
    parser, start = Parser(pattern), 0
    while start <= len(text):
        end, groups = next(parser.root(text, start, {}), (None, None))
        if end is not None:
            yield start, [text[start:end], *(groups.get(n + 1) for n in range(parser.groups))]
        start = max(start + 1, end or 0)


def search(pattern, text):
    return next((found for _, found in matches(pattern, text)), None)


def find_all(pattern, text):
    return [found[0] for _, found in matches(pattern, text)]


def filled(template, found):
    characters = iter(template)
    for character in characters:
        following = next(characters, "") if character == "\\" else ""
        yield (found[int(following)] or "") if following.isdigit() else following or character


def replace(pattern, template, text):
    pieces, done = [], 0
    for start, found in matches(pattern, text):
        pieces += [text[done:start], *filled(template, found)]
        done = start + len(found[0])
    return "".join(pieces) + text[done:]
