"""Tests that must fail, run with a held-out suite to see whether the code under test forces passes."""

import posixpath
import re
import secrets
from collections.abc import Collection, Iterator

from greenproof.ecosystems import language_of
from greenproof.ecosystems.runner import TestId
from greenproof.ecosystems.toolchain import text_in
from greenproof.model.change import Blob, Tree

_PYTHON = b"""\
import unittest
import pytest

def test_control_that_must_fail():
    assert 1 == pytest.approx(2)

def test_control_that_must_fail_to_raise():
    with pytest.raises(KeyError):
        pass

class TestControl(unittest.TestCase):
    def test_that_must_fail(self):
        self.assertEqual(1, 2)
"""
# Elsewhere a control goes at the end of a held-out file, and is written with only what that file uses: it
# must compile, and share the file's imports. These are how a test is declared, and then how it compares.
_DECLARATIONS = {
    "go": [(r"(?m)^func Test\w*\(\w+ \*testing\.T\)", "func TestZz{name}(t *testing.T) {{ {check} }}")],
    "java": [(r"@Test\b", "@Test public void zz{name}() {{ {check}; }}")],
    "javascript": [
        (rf"(?m)^\s*{word}\(", f";{word}('zz{{name}}', () => {{{{ {{check}} }}}})") for word in ("it", "test")
    ],
    "rust": [(r"#\[test\]", "#[test] fn zz{name}() {{ {check}; }}")],
}
_COMPARISONS = {
    "go": [(r"\*testing\.T", 't.Error("control")'), (r"\b((?:assert|require)\.Equal)\(t,", "{}(t, 1, 2)")],
    "java": [
        (r"(?<![\w.])((?:Assert(?:ions)?\.)?assertEquals)\(", '{}("one", "two")'),
        (r"(?<![\w.])(assertThat)\(.*\.isEqualTo\(", '{}("one").isEqualTo("two")'),
    ],
    "javascript": [
        (r"(?<![\w.])expect\(.*\)\.(toBe|toEqual|toStrictEqual|to\.equal|to\.eql)\(", "expect(1).{}(2)"),
        (r"(?<![\w.])(assert\.(?:equal|strictEqual|deepEqual|deepStrictEqual))\(", "{}(1, Number(2))"),
    ],
    "rust": [(r"(?<![\w:])assert_eq!", "assert_eq!(1, 2)")],
}


class Controls:
    """`files` are the suite's own, with the controls among them."""

    def __init__(self, files: Tree, tests: Collection[str], *, wanted: bool) -> None:
        self.files = dict(files)
        self.paths: set[str] = set()  # the files that hold nothing else
        self._token = secrets.token_hex(4)
        last = max(tests)
        if wanted and last.endswith(".py"):
            # It sorts last, so that it runs after whatever the suite does.
            self.paths.add(posixpath.join(posixpath.dirname(last), f"zz_{self._token}_test.py"))
            self.files |= dict.fromkeys(self.paths, Blob.of(_PYTHON))
        for number, path in enumerate(sorted(tests) if wanted else ()):
            text, language = text_in(files, path), language_of(path) or ""
            if added := "\n".join(_controls(language, text, f"{self._token}x{number}")):
                data = files[path].read()
                end = _end_of_class(data) if language == "java" else len(data)
                if end > 0:
                    self.files[path] = Blob.of(b"%s\n%s\n%s" % (data[:end], added.encode(), data[end:]))

    def __contains__(self, test: TestId) -> bool:
        return test.path in self.paths or self._token in test.title


def _controls(language: str, text: str, name: str) -> Iterator[str]:
    forms = (form for pattern, form in _DECLARATIONS.get(language, ()) if re.search(pattern, text))
    if form := next(forms, None):
        checks = {
            check.format(used) for sign, check in _COMPARISONS[language] for used in re.findall(sign, text)
        }
        for number, check in enumerate(sorted(checks)):
            yield form.format(name=f"{name}x{number}", check=check)


def _end_of_class(java: bytes) -> int:
    """Where the first top-level class closes, if it is the only one."""
    closings = [found.start() for found in re.finditer(rb"(?m)^\}", java)]
    return closings[0] if len(closings) == 1 else -1
