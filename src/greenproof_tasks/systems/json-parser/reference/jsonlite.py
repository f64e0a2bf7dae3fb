import re

SPACE = re.compile(r"[ \t\n\r]*")
NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*)(\.[0-9]+)?([eE][+-]?[0-9]+)?")
STRING = re.compile(r'"((?:[^"\\\x00-\x1f]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*)"')
WORDS = {"null": None, "true": True, "false": False}
ESCAPES = dict(zip('"\\bfnrt', '"\\\b\f\n\r\t', strict=True))
WRITTEN = {code: f"\\u{code:04x}" for code in range(32)} | {ord(c): f"\\{k}" for k, c in ESCAPES.items()}


class Reader:
    def __init__(self, text):
        self.text, self.at = text, 0

    def take(self, token):
        self.at = SPACE.match(self.text, self.at).end()
        found = self.text.startswith(token, self.at)
        self.at += len(token) * found
        return found

    def expect(self, pattern):
        self.take("")
        if not (found := pattern.match(self.text, self.at)):
            raise ValueError(f"unexpected text at {self.at}")
        self.at = found.end()
        return found

    def value(self):
        if self.take("["):
            return self.items("]", self.value)
        if self.take("{"):
            return dict(self.items("}", self.member))
        for word, meaning in WORDS.items():
            if self.take(word):
                return meaning
        if self.text.startswith('"', self.at):
            return self.string()
        number = self.expect(NUMBER)
        return float(number[0]) if any(number.groups()) else int(number[0])

    def items(self, closing, read):
        found = []
        while not self.take(closing):
            if found and not self.take(","):
                raise ValueError(f"expected a comma at {self.at}")
            found.append(read())
        return found

    def member(self):
        key = self.string()
        self.expect(re.compile(":"))
        return key, self.value()

    def string(self):
        text = re.sub(r"\\(?:u(....)|(.))", unescaped, self.expect(STRING)[1])
        return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "surrogatepass")


def unescaped(escape):
    return chr(int(escape[1], 16)) if escape[1] else ESCAPES.get(escape[2], "/")


def parse(text):
    reader = Reader(text)
    value = reader.value()
    reader.expect(re.compile(r"\Z"))
    return value


def written(value):
    if isinstance(value, str):
        return f'"{value.translate(WRITTEN)}"'
    if isinstance(value, list):
        return "[" + ",".join(map(written, value)) + "]"
    if isinstance(value, dict):
        return "{" + ",".join(f"{written(key)}:{written(item)}" for key, item in value.items()) + "}"
    return next((word for word, meaning in WORDS.items() if value is meaning), repr(value))


def compact(text):
    return written(parse(text))
