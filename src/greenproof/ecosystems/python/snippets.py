"""Turns fragments of Python from an agent's log into source and test files that can be checked.

A task's prompt often holds a stub to fill in and some tests, and the answer holds the solution. A model's
code need not parse, so fragments are read by their lines.
"""

import re
import textwrap
from collections.abc import Iterator, Sequence

from greenproof.ecosystems.snippets import ANSWER, ASSERTION, Example, Prompted, Snippets

_TRIPLE_QUOTE_OR_STATEMENT_START = re.compile(
    r"(?m)\"\"\"|'''|^(?=[A-Za-z_@])(?!else\b|elif\b|except\b|finally\b)"
)
_DECORATORS = re.compile(r"(?:@.*\n)+")
_TEST_OPENING = re.compile(r"(?:@.*\n)*(?:assert\b|def (?:test|check\b)|class Test|class \w+\(.*TestCase)")
_TOP_LEVEL_NAME = re.compile(r"(?m)^(?:def|class) (\w+)")
# HumanEval and its like give their tests as `def check(candidate)`.
_CHECK_FUNCTION = re.compile(r"(?m)^def check\(\w+\)")
_DEFINITION_OR_IMPORT = re.compile(r"(?m)^[ \t]*(?:(?:async )?def|class|import|from) ")
_MAX_NAMES_FOR_EXAMPLES = 5
# A body for a fragment that ends in a colon, indented further than its last line is likely to be.
_DEEPLY_INDENTED_BODY = " " * 16 + "...\n"


class _PythonSnippets(Snippets):
    def split_prompt(self, block: str) -> Prompted:
        statements = list(_top_level_statements(block))
        return Prompted(
            stub="".join(statement for statement in statements if not _is_test(statement)),
            tests="".join(statement for statement in statements if _is_test(statement)),
        )

    def tests_in_unknown_code(self, block: str) -> str:
        return self.split_prompt(block).tests

    def solution_in(self, block: str) -> str | None:
        code = self.split_prompt(block).stub
        return code if self.defines_something(code) else None

    def test_file(self, prompted: Prompted, solution: str, examples: Sequence[Example]) -> str:
        """Imports the answer, and gathers the bare assertions and the examples into one test."""
        names = list(dict.fromkeys(_TOP_LEVEL_NAME.findall(f"{prompted.stub}\n{solution}")))
        if not names:
            return prompted.tests
        code = ""
        steps = []
        for statement in _top_level_statements(prompted.tests):
            if statement.startswith("assert"):
                steps.append(statement.strip().replace("\n", "\n    "))
            else:
                code += statement
        if _CHECK_FUNCTION.search(prompted.tests):
            steps.append(f"check({names[0]})")
        # An example does not say which function it is for, so it is stated for each.
        for name in names[:_MAX_NAMES_FOR_EXAMPLES]:
            steps += [f"assert {name}({example.arguments}) == {example.result}" for example in examples]
        if steps:
            code += "\n\ndef test_prompt():\n" + "".join(f"    {step}\n" for step in steps)
        return f"from {ANSWER} import {', '.join(names)}\n\n\n{code}" if code else ""

    def conventional_path(self, path: str) -> str:
        """`test.py` and `tests.py` become `test_.py`, which pytest's usual pattern matches."""
        return re.sub(r"(^|/)tests?\.py$", r"\1test_.py", path)

    def complete(self, piece: str, *, both_sides: str, is_test: bool) -> str:
        """Makes a fragment of an edit parse alone. `both_sides` is the edit's old and new text together."""
        code = textwrap.dedent(piece).rstrip() + "\n"
        if code.endswith(":\n"):
            code += _DEEPLY_INDENTED_BODY
        if _DEFINITION_OR_IMPORT.search(both_sides):
            return code
        opening = self.test_opening if is_test else self.function_opening
        return f"{opening}\n{textwrap.indent(code.strip() or 'pass', '    ')}\n"


def _top_level_statements(code: str) -> Iterator[str]:
    """Splits at each line that is not indented, unless it is inside a docstring or follows a decorator."""
    start = 0
    is_in_docstring = False
    for found in _TRIPLE_QUOTE_OR_STATEMENT_START.finditer(code):
        is_triple_quote = bool(found[0])  # the start of a statement matches no text
        if is_triple_quote:
            is_in_docstring = not is_in_docstring
        elif not is_in_docstring and not _DECORATORS.fullmatch(code, start, found.start()):
            yield code[start : found.start()]
            start = found.start()
    yield code[start:]


def _is_test(statement: str) -> bool:
    return bool(_TEST_OPENING.match(statement) and ASSERTION.search(statement))


SNIPPETS = _PythonSnippets(
    suffixes_by_fence={"python": ".py", "py": ".py", "python3": ".py"},
    definition=r"^(?:async )?def \w+\((?:.*:|[^)]*$)|^class \w+.*:",
    test_files={".py": f"test_{ANSWER}.py"},
    function_opening="def edited():",
    test_opening="def test_edited():",
)
