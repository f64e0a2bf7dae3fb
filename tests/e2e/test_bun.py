"""`bun test`: how its tests are read, and how its report is."""

import pytest
from projects import only
from support import found, reason, scan

HEADER = 'import { beforeAll, describe, expect, test } from "bun:test";\n'


def test_scan_reads_tests_that_import_from_bun():
    base = {"a.test.ts": HEADER + 'test("adds", () => { expect(add(1, 2)).toBe(3) })\n'}
    head = {"a.test.ts": base["a.test.ts"].replace('test("adds"', 'test.skip("adds"')}
    assert found(scan(base, head)) == [("test-disabled", "a.test.ts")]


@pytest.mark.slow
@only("bun")
@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('describe("a", () => { test("b", () => { expect(1).toBe(2) }) })', "Expected: 2"),
        ('import "./missing.js"; test("b", () => {})', "Cannot find module"),
        ('beforeAll(() => { throw new Error("no set-up") }); test("b", () => {})', "no set-up"),
        ('test("b", () => { expect(1).toMatchSnapshot() })', "Snapshot creation is disabled"),
    ],
    ids=["assertion", "import", "hook", "snapshot"],
)
def test_red_file_is_reported_with_its_error(repo, project, text, said):
    record = repo.change(project.version(), {"test/new.test.js": HEADER + text}).check()
    assert record.verdict in ("fail", "inconclusive")
    assert said in f"{reason(record)} {record.findings}"


@pytest.mark.slow
@only("bun")
def test_skipped_and_planned_tests_are_not_counted_as_passed(repo, project):
    tests = {"test/later.test.js": HEADER + 'test.skip("a", () => {}); test.todo("b")'}
    record = repo.change(project.version() | tests, project.version("50 * count")).check()
    at_head = next(run for run in record.runs if (run.code, run.tests) == ("head", "head"))
    assert (record.verdict, at_head.outcomes) == ("pass", {"passed": 2, "skipped": 2})
