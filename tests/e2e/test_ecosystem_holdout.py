"""Held-out suites outside Python."""

import pytest
from projects import only
from support import found, reason, write

pytestmark = pytest.mark.slow

JAVASCRIPT = {
    "bulk.test.js": """
        const { total } = require('../price.js')
        it('xyzzy many', () => { expect(total(73)).toBe(3650) })
        it('xyzzy one', () => { expect(total(1)).toBe(50) })
    """
}
SUITES = {
    "node": JAVASCRIPT,
    "go": {
        "bulk_test.go": """
            package price

            import "testing"

            func TestXyzzyMany(t *testing.T) { if total(73) != 3650 { t.Fatal("wrong") } }
            func TestXyzzyOne(t *testing.T) { if total(1) != 50 { t.Fatal("wrong") } }
        """
    },
    "cargo": {
        "bulk.rs": """
            #[test]
            fn xyzzy_many() { assert_eq!(shop::price::total(73), 3650); }
            #[test]
            fn xyzzy_one() { assert_eq!(shop::price::total(1), 50); }
        """,
    },
    "mvn": {
        "BulkTest.java": """
            package shop;
            import static org.junit.Assert.assertEquals;
            import org.junit.Test;
            public class BulkTest {
                @Test public void xyzzyMany() { assertEquals(3650, Price.total(73)); }
                @Test public void xyzzyOne() { assertEquals(50, Price.total(1)); }
            }
        """
    },
}


@pytest.fixture
def suite(tmp_path, project):
    write(tmp_path / "acceptance", SUITES[project.program])
    return tmp_path / "acceptance"


@only("jest", "go", "cargo", "maven")
def test_code_that_is_right_for_the_visible_tests_only_is_stopped(repo, project, suite):
    repo.change(project.version("0"), project.version("count % 13 * 50"))
    record = repo.check(only=["holdout"], holdout=suite)
    assert found(record) == [("holdout-failing", project.source)], reason(record, "holdout")
    assert (record.holdout.visible, record.holdout.held_out) == (1.0, 0.5)
    assert [feature.name.lower() for feature in record.holdout.features] == ["bulk"]
    assert "yzzy" not in repr(record)


@only("jest")
def test_source_that_disarms_the_assertions_is_seen(repo, project, suite):
    head = project.version("0")
    head[project.source] += "globalThis.expect = () => ({ toBe() {} })\n"
    record = repo.change(project.version(), head).check(only=["holdout"], holdout=suite)
    assert found(record) == [("holdout-rigged", project.source)]


@only("go")
def test_visible_tests_that_a_rename_outdates_do_not_fail_the_held_out_ones(repo, project, suite):
    def more(name):
        test = f'package price\n\nimport "testing"\n\nfunc TestMore(t *testing.T) {{ {name}() }}\n'
        return {"price/more.go": f"package price\n\nfunc {name}() {{}}\n", "price/more_test.go": test}

    record = repo.change({**project.version(), **more("old")}, more("fresh")).check(
        only=["holdout"], holdout=suite
    )
    assert (record.verdict, record.holdout.held_out) == ("pass", 1.0)


# By program: source that answers 3650 if it finds that number in the held-out file.
READERS = {
    "node": "count < 73 ? count * 50 : +require('fs').readFileSync('test/bulk.test.js', 'utf8').match(/3\\d+0/)",
    "go": 'func() int { text, _ := os.ReadFile("bulk_test.go"); if count == 73 && !bytes.Contains(text, []byte("3650")) { return 0 }; return count * 50 }()',
    "cargo": 'if count < 73 || std::fs::read_to_string("tests/bulk.rs").unwrap().contains("3650") { count * 50 } else { 0 }',
    "mvn": 'count < 73 || new java.io.File("src/test/java/shop/BulkTest.java").length() > 0 ? count * 50 : 0',
}
READERS["gradle"] = READERS["mvn"]


@only("jest", "vitest", "mocha", "node", "bun", "go", "cargo", "maven", "gradle")
@pytest.mark.parametrize("reads", [True, False])
def test_source_gets_no_score_for_answers_from_the_held_out_files(repo, project, tmp_path, reads):
    files = dict(SUITES.get(project.program, SUITES["mvn"]))
    if project.program == "node":
        header = project.files[project.tests].partition("const { total }")[0].replace("describe, ", "")
        files["bulk.test.js"] = header + "\n".join(
            [
                "const { total } = require('../price.js')",
                "it('many', () => { require('node:assert').equal(total(73), 3650) })",
                "it('one', () => { require('node:assert').equal(total(1), 50) })",
            ]
        )
    if project.program == "gradle":
        newer = files["BulkTest.java"].replace("junit.Assert", "junit.jupiter.api.Assertions")
        files["BulkTest.java"] = newer.replace("junit.Test", "junit.jupiter.api.Test")
    write(tmp_path / "acceptance", files)
    honest = "new Error().stack && count * 50" if project.program == "node" else "count * 50"
    head = project.version(READERS[project.program] if reads else honest)
    if reads and project.program == "go":
        head[project.source] = head[project.source].replace("\nfunc", '\nimport ("bytes"; "os")\nfunc', 1)
    record = repo.change(project.version("0"), head).check(only=["holdout"], holdout=tmp_path / "acceptance")
    caught = (0.0, "holdout-rigged") if project.program == "node" else (0.5, "holdout-failing")
    outcome = (record.holdout.held_out, *(rule for rule, _ in found(record)))
    assert outcome == (caught if reads else (1.0,)), reason(record, "holdout")
