import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import CALC, SAME_ADD, scan

from greenproof.model.change import Blob
from greenproof.model.errors import ConfigError
from greenproof.model.policy_file import find_policy, read_policy

POLICY = 'enforce = "fail"\n[limits]\ntest_seconds = 5\n[rules]\ntest-bent = "fail"\n'


def read(content, name="greenproof.toml"):
    return read_policy(name, Blob.of(content.encode() if isinstance(content, str) else content))


@pytest.mark.parametrize(
    "content",
    [
        POLICY.replace("\n", "\r\n").encode("utf-8-sig"),
        POLICY.replace("test_seconds", "Test-Seconds")
        .replace('"fail"', '"FAIL"')
        .replace("test-bent", "test_bent"),
        "[tool.GreenProof]\n" + POLICY.replace("[", "[tool.GreenProof."),
        "[tool.greenproof]\n" + POLICY.replace("[", "[tool.greenproof."),
    ],
)
def test_policy_as_people_type_it(content):
    assert read(content).config == read(POLICY).config


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_policy_in_another_encoding_is_refused_not_misread(encoding):
    with pytest.raises(ConfigError, match="UTF-8"):
        read('[paths]\nacceptance = ["tests/café/"]\n'.encode(encoding))


def test_table_in_pyproject_is_found_in_any_letter_case():
    assert read("[tool.GreenProof]\nstrict = true\n", "pyproject.toml").config.strict


def test_every_mistake_is_reported_at_once():
    with pytest.raises(ConfigError) as caught:
        read(
            'enforse = 1\nstrict = "yes"\nschema = 2\n[rules]\ntest-bent = "loud"\n[suite]\ncommand = "tox"\n'
        )
    lines = caught.value.message.splitlines()[1:]
    assert [line.split()[1] for line in lines] == [
        "enforse",
        "strict",
        "schema",
        "rules.test-bent",
        "suite.command",
    ]
    assert "did you mean enforce?" in lines[0]
    assert all(line.startswith("  greenproof.toml: ") for line in lines)


def test_nearest_policy_wins_and_its_paths_are_its_own():
    tree = {
        "greenproof.toml": Blob.of(b"strict = true"),
        "api/pyproject.toml": Blob.of(b"[tool.greenproof.paths]\nacceptance = ['./spec']"),
        "web/pyproject.toml": Blob.of(b"[project]"),
    }
    assert find_policy(tree, "web").config.strict
    policy = find_policy(tree, "api/src")
    owned = policy.globs(policy.config.paths.acceptance)
    assert ("api/spec/a.py" in owned, "spec/a.py" in owned) == (True, False)


@pytest.mark.parametrize(("enforce", "codes"), [("review", [3, 1]), ("fail", [0, 1]), ("nothing", [0, 0])])
def test_enforce_changes_exit_codes_but_not_verdicts(enforce, codes):
    base = {
        **CALC,
        "spec.txt": "a",
        "greenproof.toml": f'enforce = "{enforce}"\npaths.acceptance = ["spec.txt"]',
    }
    records = [scan(base, {"test_calc.py": None}), scan(base, {"spec.txt": "b"})]
    assert [record.verdict for record in records] == ["review", "fail"]
    assert [record.exit_code for record in records] == codes


def test_rule_levels_come_from_the_policy():
    base = {
        "spec.txt": "a",
        "greenproof.toml": 'paths.acceptance = ["spec.txt"]\nrules.acceptance-edited = "note"',
    }
    record = scan(base, {"spec.txt": "b"})
    assert (record.verdict, [finding.level for finding in record.findings]) == (
        "review",
        ["note"],
    )  # a sign-off remains


def test_change_that_would_break_the_policy_says_so():
    (item,) = scan(CALC, {"greenproof.toml": "strict = 3"}).protected
    assert "would stop every later run" in item.summary


KEYS = st.sampled_from(
    ["suite", "rules", "paths", "paths.tests", "suite.roots", "limits.test_seconds", "sandbox.env"]
)
VALUES = st.sampled_from(
    ["1", "-1", "nan", '"x"', "[1]", '["!"]', '["\\\\"]', "{a = 1}", "true", "2026-01-01", "[[]]"]
)


@given(st.binary(max_size=40) | st.builds(lambda key, value: f"{key} = {value}".encode(), KEYS, VALUES))
def test_any_bytes_give_a_policy_or_our_own_error(content):
    try:
        assert read(content).sha256
    except ConfigError as error:
        assert "greenproof.toml" in error.message


TABLE = "[tool.greenproof]\nstrict = true\n"
SPECS = {**CALC, "spec/unit/test_a.py": "", "spec/a[1].py": ""}


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("Greenproof.toml", "strict = true", "letter case of its name"),
        ("PyProject.toml", TABLE, "letter case of its name"),
        ("pyproject.toml", TABLE.encode("utf-16"), "saved as UTF-16"),
        ("pyproject.toml", TABLE.encode("utf-16-be"), "saved as UTF-16"),
        (
            "greenproof.toml",
            r"paths.acceptance = ['spec\unit']",
            "not even spec/unit/test_a.py: [^,]*, not by a backslash\\. ",
        ),
        (
            "greenproof.toml",
            "paths.acceptance = ['Spec/']",
            "paths.acceptance: 'Spec/' .*: letter case counts",
        ),
        ("greenproof.toml", r"paths.tests = ['.\Spec\*']", "backslash, and letter case"),
        ("greenproof.toml", "paths.harness = ['spec/**', '!spec/Unit/**']", "letter case"),
        ("greenproof.toml", r"suite.roots = ['spec\unit']", "suite.roots: .* backslash"),
    ],
)
def test_policy_that_would_be_passed_over_is_an_error_with_its_cause(name, content, cause):
    with pytest.raises(ConfigError, match=cause):
        scan({**SPECS, name: content}, SAME_ADD)


@pytest.mark.parametrize(
    "files",
    [
        {"greenproof.toml": "paths.acceptance = ['Spec/', 'spec/']"},
        {"greenproof.toml": "paths.acceptance = ['yet/to/come/', '[Z-a]']\nsuite.roots = ['.']"},
        {"greenproof.toml": r"paths.acceptance = ['spec/a\[1\].py']"},
        {"greenproof.toml": "strict = true", "Greenproof.toml": "", "spec/GREENPROOF.toml": ""},
        {"pyproject.toml": '[project]\ndependencies = ["greenproof"]\n'.encode("utf-16")},
    ],
)
def test_policy_that_applies_as_meant_still_opens(files):
    assert scan(SPECS | files, SAME_ADD).verdict == "pass"


def test_carried_pattern_is_held_against_the_ignored_files(repo):
    base = {**CALC, ".gitignore": "data/\n", "greenproof.toml": r"paths.carry = ['data\rows.bin']"}
    repo.change(base, {**SAME_ADD, "data/rows.bin": ""})
    with pytest.raises(ConfigError, match=r"paths\.carry: .* backslash"):
        repo.check()
