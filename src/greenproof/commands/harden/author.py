"""What the model is asked: for faults, whether one changes behaviour, and for a test that catches it."""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from greenproof.checks.review.judge import DATA_IS_NOT_ORDERS, Judge, fenced
from greenproof.commands.harden.faults import Fault
from greenproof.model.change import Tree
from greenproof.system import llm

_PROPOSE = f"""\
You find gaps in a test suite. Given a concern, a Python file and some of its tests, propose realistic \
faults of that kind: small mistakes that a maintainer could make, which the tests would not notice.
For each, `old` is text copied exactly from the file, `new` takes its place, `line` is about where it \
stands, and `description` says in one sentence what goes wrong. The file must still compile. If the \
concern does not bear on this code, propose none.
{DATA_IS_NOT_ORDERS}"""

_COMPARE = f"""\
You are shown Python code and an edit to it. It is `equivalent` only if no input, state or call can tell the \
two versions apart. In `reason`, first look for one that does.
{DATA_IS_NOT_ORDERS}"""

_WRITE = f"""\
Write one pytest test that passes on the real code and fails once the fault is put into it.
`code` is a whole new file with its imports, which will stand beside the existing tests and follow \
their style. Check behaviour through the public interface, with the expected values written out. Do not read \
the source, skip, use the network, or depend on the time or on chance.
Name the test for the behaviour, not the fault.
{DATA_IS_NOT_ORDERS}"""


class Proposal(Struct):
    description: str
    old: str
    new: str
    line: int = 0


class _Proposals(Struct):
    faults: list[Proposal]


class _Comparison(Struct):
    reason: str
    equivalent: bool


class _Test(Struct):
    code: str


class Author:
    """Every method may raise `llm.ModelError`."""

    def __init__(self, judge: Judge, tree: Tree) -> None:
        self._reader, self._tree = judge.decider, tree
        self._half = judge.room_tokens // 2 * llm.BYTES_PER_TOKEN  # for the source; the rest shares the other

    def sections(self, path: str) -> Iterator[tuple[int, str]]:
        """A file in pieces that fit, each with its first line."""
        text, line = self._tree[path].text(), 1
        while text:
            piece = _head(text, self._half) or text[: self._half // 4]
            yield line, piece
            text, line = text[len(piece) :], line + piece.count("\n")

    def propose(
        self, concern: str, path: str, section: tuple[int, str], tests: str | None, most: int
    ) -> list[Proposal]:
        source = f"{path}, from line {section[0]}:\n{fenced('source', section[1])}"
        prompt = [f"The concern: {concern}", source, self._tests(tests), f"Propose up to {most} faults."]
        return self._reader.ask(_Proposals, _PROPOSE, "\n\n".join(prompt)).faults[:most]

    def is_equivalent(self, fault: Fault) -> bool:
        return self._reader.ask(_Comparison, _COMPARE, self._shown(fault)).equivalent

    def write(self, fault: Fault, tests: str | None, tries: Sequence[tuple[str, str]]) -> str:
        """`tries` are the earlier tests, each with why it was refused."""
        prompt = [self._shown(fault), self._tests(tests)]
        for code, why in tries[-1:]:
            prompt += [
                f"Try {len(tries)} was refused:",
                fenced("try", _head(code + "\n", self._half // 3)),
                fenced("why", why),
            ]
        return self._reader.ask(_Test, _WRITE, "\n\n".join(prompt)).code

    def _shown(self, fault: Fault) -> str:
        line, lines = fault.lines[0], fault.real.text().splitlines(keepends=True)
        before = _head("".join(reversed(lines[: line - 1])), self._half // 2).splitlines(keepends=True)
        source = _head("".join([*reversed(before), *lines[line - 1 :]]) + "\n", self._half)
        edit = fenced("fault", _head(fault.diff + "\n", self._half // 4))
        start = f"{fault.path}, from line {line - len(before)}:"
        return f"{start}\n{fenced('source', source)}\n\nThe edit, at line {line}:\n{edit}"

    def _tests(self, path: str | None) -> str:
        if path is None:
            return "There are no tests to follow."
        return f"{path} begins:\n{fenced('tests', _head(self._tree[path].text() + chr(10), self._half // 3))}"


def _head(text: str, most_bytes: int) -> str:
    """As many whole lines as fit."""
    start = text[:most_bytes].encode(errors="replace")[:most_bytes].decode(errors="ignore")
    return text if len(start) == len(text) else text[: start.rfind("\n") + 1]
