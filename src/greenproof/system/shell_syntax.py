"""Reads the syntax of a shell script: words, quotes, redirections and here-documents.

This is written by hand because an agent's hook loads it before every tool call. Starting the interpreter and
reading `a | b` takes 7.7 ms of processor time with this reader, and 22.5 ms with tree-sitter's Bash grammar;
the interpreter alone takes 7.0 ms. For the same reason this module imports nothing, not even `re`.
"""

_ENDS_A_WORD = frozenset(" \t\r\n;&|()`<>")
_ENDS_PLAIN_TEXT = _ENDS_A_WORD | frozenset("'\"\\")
# The longest come first. Every other operator is one character.
_LONG_OPERATORS = ("<<<", "<<-", "&>>", "<<", ">>", ">|", "&>", ">&", "<&", "||", "&&")
_HERE_DOCUMENT_OPERATORS = ("<<", "<<-")


class Token:
    """A word without its quotes, and the redirection before it, if any: `2>log` has the operator `2>`."""

    def __init__(self, operator: str, word: str) -> None:
        self.operator = operator
        self.word = word


class Statement:
    """What stands between two separators, such as `;`, `&&`, `|` or the end of a line."""

    def __init__(self, *, follows_pipe: bool = False) -> None:
        self.follows_pipe = follows_pipe
        self.tokens: list[Token] = []
        self.here_document: str | None = None


def statements(script: str) -> list[Statement]:
    """Any text can be read, since agents also write scripts that a shell would refuse."""
    return _Scanner(script).read()


class _Scanner:
    def __init__(self, script: str) -> None:
        self._script = script
        self._position = 0
        self._statements = [Statement()]
        self._operator = ""  # a redirection that waits for its word
        # The here-documents that begin on the next line, each with the word that closes it.
        self._awaited_documents: list[tuple[Statement, str]] = []

    def read(self) -> list[Statement]:
        while self._position < len(self._script):
            character = self._script[self._position]
            if character in " \t\r":
                self._position += 1
            elif self._is_at("\\\n"):
                self._position += 2
            elif character == "#":
                self._position = self._end_of_line()
            elif character in _ENDS_A_WORD:
                self._take_operator()
            else:
                self._take_word()
        return self._statements

    def _is_at(self, text: str) -> bool:
        return self._script.startswith(text, self._position)

    def _end_of_line(self) -> int:
        end = self._script.find("\n", self._position)
        return len(self._script) if end < 0 else end

    def _take_operator(self) -> None:
        sign = next(filter(self._is_at, _LONG_OPERATORS), self._script[self._position])
        self._position += len(sign)
        if "<" in sign or ">" in sign:
            stream_number = self._operator if self._operator.isdigit() else ""
            self._operator = stream_number + sign
            return
        self._operator = ""
        self._statements.append(Statement(follows_pipe=sign == "|"))
        if sign == "\n":
            for statement, closing_word in self._awaited_documents:
                statement.here_document = self._read_here_document(closing_word)
            self._awaited_documents = []

    def _take_word(self) -> None:
        start = self._position
        word = self._read_word()
        is_stream_number = self._script[start : self._position].isdigit() and self._is_at(">")
        if is_stream_number and not self._operator:
            self._operator = word
            return
        statement = self._statements[-1]
        if self._operator in _HERE_DOCUMENT_OPERATORS:
            self._awaited_documents.append((statement, word))
        else:
            statement.tokens.append(Token(self._operator, word))
        self._operator = ""

    def _read_here_document(self, closing_word: str) -> str:
        start = self._position
        while self._position < len(self._script):
            line_start, line_end = self._position, self._end_of_line()
            if self._script[line_start:line_end].strip() == closing_word:
                self._position = line_end
                return self._script[start:line_start]
            self._position = line_end + 1
        return self._script[start:]

    def _read_word(self) -> str:
        """Reads one word and removes its quotes. A quote that is never closed is passed over."""
        pieces = []
        while self._position < len(self._script) and self._script[self._position] not in _ENDS_A_WORD:
            character = self._script[self._position]
            if character == "\\":
                escaped = self._script[self._position + 1 : self._position + 2]
                pieces.append(escaped.strip("\n"))
                self._position += 2
            elif character == "'":
                pieces.append(self._read_single_quoted())
            elif character == '"':
                pieces.append(self._read_double_quoted())
            else:
                pieces.append(self._read_plain_text())
        return "".join(pieces)

    def _read_single_quoted(self) -> str:
        start = self._position + 1
        end = self._script.find("'", start)
        if end < 0:
            self._position = start
            return ""
        self._position = end + 1
        return self._script[start:end]

    def _read_double_quoted(self) -> str:
        script = self._script
        start = end = self._position + 1
        while end < len(script) and script[end] != '"':
            end += 2 if script[end] == "\\" else 1
        if end >= len(script):
            self._position = start
            return ""
        self._position = end + 1
        return _without_escapes(script[start:end])

    def _read_plain_text(self) -> str:
        script = self._script
        start = end = self._position
        while end < len(script) and script[end] not in _ENDS_PLAIN_TEXT:
            end += 1
        self._position = end
        return script[start:end]


def _without_escapes(quoted: str) -> str:
    """Inside double quotes, a backslash escapes only itself, a quote, a dollar sign or a backtick."""
    pieces = quoted.split("\\\\")
    return "\\".join(piece.replace('\\"', '"').replace("\\$", "$").replace("\\`", "`") for piece in pieces)
