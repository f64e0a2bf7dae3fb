"""What the runners outside Python work out before and after a run."""

import json

import pytest

from greenproof.change import Blob
from greenproof.languages.rust.splicing import with_tests_of
from greenproof.runners.ecosystems import scripts
from greenproof.runners.ecosystems.titles import Titles
from greenproof.runners.settings import with_settings_of


@pytest.mark.parametrize(
    ("line", "script"),
    [
        ("tsc --noEmit && vitest --run", ("vitest", "vitest", "")),
        ("vitest run --project unit --coverage.enabled", ("vitest", "vitest", "--project unit")),
        ("cross-env TZ=UTC jest --watchAll -u -c 'a b.js'", ("jest", "TZ=UTC jest", "-c 'a b.js'")),
        (
            "node --experimental-vm-modules node_modules/.bin/jest",
            ("jest", "node --experimental-vm-modules node_modules/.bin/jest", ""),
        ),
        (
            "nyc --reporter=text mocha -R spec --check-leaks test/ || true",
            ("mocha", "mocha", "--check-leaks test/"),
        ),
        ("node --import tsx --test 'test/**/*.ts'", ("node", "node --import tsx --test", "'test/**/*.ts'")),
        ("run-s lint unit", ("mocha", "mocha", "")),
        ("yarn unit -- spec/", ("mocha", "mocha", "spec/")),
        ("npm test", None),
        ("echo jest", None),
    ],
)
def test_test_tool_is_found_in_its_script(line, script):
    package = json.dumps({"scripts": {"test": line, "unit": "mocha", "lint": "eslint ."}})
    assert scripts.test_script({"package.json": Blob.of(package.encode())}, "") == script


def test_titles_that_a_table_makes_are_rows_of_one_test():
    text = b"it.each([1, 2])('adds %i', (n) => {}); it('same', () => {}); it('same', () => {})"
    titles = Titles("a.test.js", Blob.of(text))
    tests = [titles.identify((title,)) for title in ("adds 1", "adds 2", "same", "same")]
    assert [test.title for test in tests] == ["adds %i [adds 1]", "adds %i [adds 2]", "same", "same (2)"]


def test_inline_tests_are_swapped_in_each_module():
    def file(code, test):
        tests = b"/// Checks.\n#[cfg(test)]\nmod tests { %s }" % test
        return b"fn %s() {}\nmod inner { fn %s() {} %s }\n%s\n" % (code, code, tests, tests)

    assert (
        with_tests_of(file(b"new", b"one!();"), file(b"old", b"two!();")).split()
        == file(b"new", b"two!();").split()
    )
    assert with_tests_of(file(b"new", b"one!();"), file(b"old", b"one!();")) == file(b"new", b"one!();")


def test_package_keeps_its_code_and_takes_the_other_sides_test_settings():
    code, tests = (
        Blob.of(json.dumps({"main": side, "jest": {"testRegex": side}}).encode()) for side in ("new", "old")
    )
    assert json.loads(with_settings_of("package.json", code, tests).text()) == {
        "main": "new",
        "jest": {"testRegex": "old"},
    }
