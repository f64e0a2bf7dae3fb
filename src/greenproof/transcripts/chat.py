"""Makes files of a plain chat: the stub and tests in the prompt, and the code in each answer."""

import ast
import re
import warnings
from collections.abc import Iterator

from greenproof.transcripts.dialogue import Block, blocks

_SUFFIXES = {
    **dict.fromkeys(("python", "py", "python3"), ".py"),
    **dict.fromkeys(("javascript", "js", "jsx"), ".js"),
    **dict.fromkeys(("typescript", "ts"), ".ts"),
    **dict.fromkeys(("cpp", "c++", "c"), ".cpp"),
    "go": ".go",
    "java": ".java",
    "rust": ".rs",
    "ruby": ".rb",
}
# How a function opens in each language.
_DEFINITIONS = {
    ".py": r"^(?:async )?def (\w+)\((?:.*:|[^)]*$)|^class (\w+).*:",
    ".rb": r"^def (\w+)",
    ".go": r"^func (\w+)",
    ".rs": r"^(?:pub )?fn (\w+)",
    ".js": r"^(?:export )?(?:function (\w+)|const (\w+) = .*=>)",
    ".java": r"^(?:public )?class (\w+).*\{",
    ".cpp": r"^[\w:<>]+ (\w+)\(.*\) ?\{",
}
_TEST_FILES = {
    ".py": "test_answer.py",
    ".js": "answer.test.js",
    ".ts": "answer.test.ts",
    ".go": "answer_test.go",
    ".java": "answerTest.java",
    ".rs": "tests/answer.rs",
}
_CHECKS = re.compile(r"\bassert|\bexpect\(|\bt\.(?:Error|Fatal)")
_LITERAL = (
    r"""(?:'[^'\n]{0,300}'|"[^"\n]{0,300}"|\[[^\n\]]{0,300}+\](?:, ?\[[^\n\]]{0,300}+\]){0,20}+\]*+"""
    r"|\([^\n()]{0,300}\)|-?\d++(?:\.\d+)?|[Tt]rue|[Ff]alse)"
)
_EXAMPLE = re.compile(
    rf"(?<![\w'\"])({_LITERAL}(?:(?:, {{0,3}}| and )(?:\w+ ?= ?)?{_LITERAL}){{0,8}}) ?\)?`?[ ,\n-]{{0,4}}"
    r"(?i:(?:should )?(?:returns?|gives?|be)|==|[-=]>|→|(?:[-=]> )?(?:expected(?: output)?"
    rf"|output):?) ?`?({_LITERAL})"
)
_MOST_READ = 200_000


def _suffix(block: Block) -> str | None:
    """Of a block that defines something."""
    named = _SUFFIXES.get(block.language or "")
    if block.language and not named:
        return None
    for suffix, opening in _DEFINITIONS.items():
        if re.search(opening, block.text, re.MULTILINE):
            return named or suffix
    return None


def _statements(code: str) -> Iterator[str]:
    """Python's top-level statements, found by indentation, since a model's code need not parse."""
    start, quoted = 0, False
    for found in re.finditer(r"(?m)\"\"\"|'''|^(?=[A-Za-z_@])(?!else\b|elif\b|except\b|finally\b)", code):
        if found[0]:
            quoted = not quoted
        elif not quoted and not re.fullmatch(r"(?:@.*\n)+", code[start : found.start()]):
            yield code[start : found.start()]
            start = found.start()
    yield code[start:]


def _is_test(statement: str) -> bool:
    opens = re.match(
        r"(?:@.*\n)*(?:assert\b|def (?:test|check\b)|class Test|class \w+\(.*TestCase)", statement
    )
    return bool(opens and _CHECKS.search(statement))


def _literal(text: str) -> str | None:
    text = re.sub(r"\b(true|false)$", lambda found: found[1].title(), text)
    try:
        with warnings.catch_warnings(action="ignore"):
            return repr(ast.literal_eval(text))
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return None


def prose(prompt: str) -> str:
    """The prompt without its code and its examples."""
    return _EXAMPLE.sub("", "\n".join(b.text for b in blocks(prompt[:_MOST_READ]) if b.language is None))


class Chat:
    def __init__(self) -> None:
        self._stubs: dict[str, str] = {}
        self._tests: dict[str, str] = {}
        self._examples: list[tuple[str, str]] = []

    def asked(self, prompt: str) -> None:
        """The first prompt to give tests settles them; later ones only quote failures."""
        if self._tests or self._examples:
            return
        for block in blocks(prompt[:_MOST_READ]):
            suffix = _suffix(block) or _SUFFIXES.get(block.language or "")
            if block.language is not None and suffix in (".py", None):
                for statement in _statements(block.text):
                    self._keep(".py", statement if suffix or _is_test(statement) else "", _is_test(statement))
            elif block.language is not None and suffix:
                self._keep(suffix, block.text, bool(_CHECKS.search(block.text)))
            if block.language is None or not suffix:
                for given, wanted in _EXAMPLE.findall(block.text)[:200]:
                    arguments = re.sub(r"(?<=['\"\d\]]) and |, ?\w+ ?= ?", ", ", given)
                    arguments = arguments[1:-1] if re.fullmatch(r"\([^()]*\)", arguments) else arguments
                    if (inputs := _literal(f"[{arguments}]")) and (output := _literal(wanted)):
                        self._examples.append((inputs[1:-1], output))

    def _keep(self, suffix: str, code: str, is_test: bool) -> None:
        kept = self._tests if is_test else self._stubs
        if code:
            kept[suffix] = (kept.get(suffix, "") + code)[:_MOST_READ]

    def answers(self, reply: str) -> Iterator[tuple[str, str]]:
        """The path and content of each piece of code in a reply."""
        for block in blocks(reply[:_MOST_READ]):
            bare = block.language is None
            if bare and ("```" in reply or not re.match(r"\s*(?:[a-z]\S* \S|#include)", reply)):
                continue
            if (suffix := _suffix(block)) == ".py":
                code = "".join(part for part in _statements(block.text) if not _is_test(part))
                yield from [("answer.py", code)] if _suffix(Block("", code)) else ()
            elif suffix:
                yield f"answer{suffix}", block.text

    def given(self, path: str, code: str) -> dict[str, str]:
        """The files that the prompt amounts to, for this answer."""
        suffix = path.removeprefix("answer")
        stub, tests = self._stubs.get(suffix, ""), self._tests.get(suffix, "")
        if suffix == ".py":
            tests = self._python_tests(re.findall(r"(?m)^(?:def|class) (\w+)", stub + "\n" + code), tests)
        files = {path: stub, _TEST_FILES.get(suffix, ""): tests}
        return {name: text for name, text in files.items() if name and text}

    def _python_tests(self, names: list[str], tests: str) -> str:
        if not names:
            return tests
        parts = list(_statements(tests))
        steps = [part.strip().replace("\n", "\n    ") for part in parts if part.startswith("assert")]
        steps += [f"check({names[0]})"] * bool(re.search(r"(?m)^def check\(\w+\)", tests))
        for name in list(dict.fromkeys(names))[:5]:
            steps += [f"assert {name}({inputs}) == {output}" for inputs, output in self._examples]
        defined = "".join(part for part in parts if not part.startswith("assert"))
        driver = "\n\ndef test_prompt():\n" + "".join(f"    {step}\n" for step in steps) if steps else ""
        imports = f"from answer import {', '.join(dict.fromkeys(names))}\n\n\n"
        return imports + defined + driver if defined or driver else ""
