"""Where Rust's tests stand: in files of their own, inside source, and in documentation."""

import posixpath

from greenproof.ecosystems.layout import Layout
from greenproof.ecosystems.path_sets import PathSet
from greenproof.syntax.code import Code
from greenproof.syntax.patterns import pattern

_DOCUMENTATION_LINE = pattern(r"(?m)^[ \t]*//[/!](.*)")
# Any other word after the fence, such as `ignore` or `text`, keeps the example from running as it is.
_FENCE_THAT_RUNS = pattern(r"(rust|edition\d+|[, ])*")


class RustLayout(Layout):
    test_files = PathSet(r"tests/[^/]*\.rs$", files=["tests.rs"], endings=["_test.rs", "_tests.rs"])
    overlooked = PathSet(r"tests/[^/]+/(?!main\.rs$).*\.rs$")
    about_the_project = PathSet(files=["Cargo.toml"])
    manifests = ("Cargo.toml",)
    workspace_files = ("Cargo.toml",)

    test_declaration = pattern(r"#\[test\]")
    folder_modules = ("mod",)
    tests_stand_in_source = True

    def declaration_of(self, path: str) -> str:
        module = posixpath.basename(path.removesuffix("/mod.rs")).removesuffix(".rs")
        return f"mod {module};"

    @staticmethod
    def is_test_inside_source(statement: Code) -> bool:
        if not statement.marks:
            return False
        from greenproof.ecosystems.rust.tests import is_for_tests

        is_module_of_tests = statement.kind == "class" and is_for_tests(statement)
        return is_module_of_tests or any(mark.last_name == "test" for mark in statement.marks)

    def with_tests_of(self, code: bytes, tests: bytes) -> bytes:
        from greenproof.ecosystems.rust.splicing import with_tests_of

        return with_tests_of(code, tests)

    def documented_assertions(self, text: str) -> list[str]:
        assertions = []
        fence = None  # what follows the backticks that opened the current example
        for line in map(str.strip, _DOCUMENTATION_LINE.findall(text)):
            if line.startswith("```"):
                fence = line.lstrip("`") if fence is None else None
            elif fence is not None and _FENCE_THAT_RUNS.fullmatch(fence) and "assert" in line:
                assertions.append(line)
        return assertions


LAYOUT = RustLayout
