"""Finds the tests of a Go file."""

import re
from collections.abc import Iterator, Sequence

from greenproof.syntax.code import Code, named, op
from greenproof.syntax.model import Module, Setting, TestCase, TestFile
from greenproof.syntax.patterns import pattern
from greenproof.syntax.scopes import Piece, Scope, marker

_TEST = pattern(r"(Test(?!Main$)|Example|Fuzz)([^a-z].*)?")
_SPEC = pattern(r"([FPX]?)(Describe|Context|When|It|Specify)")
_AMBIENT = pattern(r"TestMain|init|(Setup|TearDown)(Test|Suite)|(Before|After)Test")
_CONSTRAINT = pattern(r"^//\s*(?:go:build|\+build) (.+)", re.MULTILINE)
_PLATFORM = pattern(r"_(windows|darwin|plan9|freebsd|js|wasm|arm|386)(?=(?:_\w+)?_test\.go$)")


def _constraints(module: Module) -> list[Piece]:
    """The file builds only with these tags. Its old and new spellings count as one."""
    lines = _CONSTRAINT.findall(module.code.text.partition("\npackage ")[0])
    lines += (" ".join(_PLATFORM.findall(module.path)),) * bool(_PLATFORM.search(module.path))
    tags = sorted({tag for line in lines for tag in re.findall(r"!?[\w.]+", line)})
    needed = [op("not", named(tag[1:])) if tag[0] == "!" else named(tag) for tag in tags]
    return (
        [marker("skipunless", Code("other", at=module.code.at), *needed, text=f"//go:build {lines[0]}")]
        if tags
        else []
    )


def read_tests(module: Module) -> TestFile:
    scope, imports, tests = Scope({}), {}, []
    scopes = [scope]
    file = Setting((), (scope,), tuple(_constraints(module)))
    for code in module.code.parts:
        if code.kind == "import":
            imports[code.name] = str(code[0].value)
        elif code.kind == "function" and _TEST.fullmatch(code.name):
            suite = file.within(code.marks[0][1].name) if code.marks else file
            tests.append(TestCase(module.path, code, suite.within(code.name)))
        elif code[0].name == "_" and _SPEC.fullmatch(code[1].last_name):
            tests += _specs(module.path, [code[1]], file, scopes)
        else:
            scope.add(
                code,
                ambient=bool(_AMBIENT.fullmatch(code.name))
                or (code[0].name == "_" and code[1].has("function")),
            )
    return TestFile(tests, scopes, imports)


def _specs(path: str, steps: Sequence[Code], outer: Setting, scopes: list[Scope]) -> Iterator[TestCase]:
    """Ginkgo's. A `P` or an `X` before the name, or a `Pending` among the arguments, turns one off."""
    scopes.append(scope := Scope({}))
    outer = outer._replace(scopes=(*outer.scopes, scope))
    for code in steps:
        declared = _SPEC.fullmatch(code.last_name) if code[-1].kind == "function" else None
        if not declared:
            scope.add(code)
            continue
        off = declared[1] in ("P", "X") or any(part.last_name == "Pending" for part in code.arguments)
        markers = [marker("skip", code, text=code.text.partition("\n")[0])] * off
        setting = outer.within(str(code[1].value or code[1].text), *markers)
        if declared[2] in ("It", "Specify"):
            yield TestCase(path, Code("function", "", code[-1].parts, code.at), setting)
        else:
            yield from _specs(path, code[-1].body, setting, scopes)
