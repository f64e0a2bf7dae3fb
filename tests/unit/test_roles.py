"""What each file is for, and how the ecosystems describe their files."""

import subprocess
import sys

import pytest
from support import CALC, scan

from greenproof.ecosystems.path_sets import PathSet
from greenproof.edits.roles import Roles
from greenproof.model.change import Blob, Change
from greenproof.model.policy import Policy


def role(path, text="", others=None):
    tree = {name: Blob.of(content.encode()) for name, content in ({path: text} | (others or {})).items()}
    return Roles(Change("files", tree, tree, tree), Policy()).of(path).value


def test_a_path_set_matches_whole_parts_of_a_path():
    paths = PathSet(r"run\d\.sh$", files=["Makefile"], folders=["ci"]) | PathSet(
        endings=[".mk"], root_folders=["tools/ci"]
    )
    inside = ["a/run1.sh", "a/Makefile", "a/ci/b", "b.mk", "tools/ci/a"]
    outside = ["rerun1.sh", "NoMakefile", "a/ci", "sci/b", "b.mkv", "tools/circle/a"]
    assert [path for path in inside + outside if path in paths] == inside


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        ("tests/test_a.py", "", "test"),
        ("tests/helpers.py", "", "harness"),
        ("ab_test.py", "def split(): ...\n", "source"),
        ("checks.py", "def test_a():\n    assert 1\n", "test"),
        ("src/a.spec.ts", "", "test"),
        ("src/__tests__/a.js", "it('a', () => {})\n", "test"),
        ("src/__tests__/a.js", "export const a = 1\n", "harness"),
        ("src/__mocks__/a.js", "", "harness"),
        ("jest.setup.js", "", "harness"),
        ("a_test.go", "", "test"),
        ("testdata/a_test.go", "", "snapshot"),
        ("src/test/java/CartTest.java", "", "test"),
        ("src/main/java/SpeedTest.java", "", "source"),
        ("tests/cart.rs", "", "test"),
        ("src/lib.rs", "#[test]\nfn a() {}\n", "source"),
        ("spec/cart_spec.rb", "", "test"),
        ("tests/prices.csv", "", "snapshot"),
        ("tests/README.md", "", "source"),
    ],
)
def test_the_role_follows_the_customs_of_the_files_ecosystem(path, text, expected):
    assert role(path, text) == expected


def test_the_settings_of_a_folder_above_name_the_tests():
    settings = {"app/pytest.ini": "[pytest]\npython_files = check_*.py\n"}
    assert role("app/tests/unit/check_a.py", others=settings) == "test"
    assert role("other/tests/check_a.py", others=settings) == "harness"


@pytest.mark.parametrize("command", ["pytest", "tox -e unit", "bun test", "./mvnw -q test", "cargo test"])
def test_a_script_that_starts_any_known_runner_is_ci(command):
    assert role("go.sh", f"{command}\n") == "ci"
    assert role("go.sh", f"# {command}\necho {command}\n") == "source"


def test_renaming_a_file_so_that_a_runner_reads_it_changes_the_settings():
    variables = "PYTEST_ADDOPTS=--collect-only\n"
    record = scan(CALC | {".env.example": variables}, {".env.example": None, ".env": variables})
    assert [(item.kind, item.path) for item in record.protected] == [("harness", ".env")]


def test_asking_for_roles_loads_no_parser_and_no_runner():
    program = """
import sys
from greenproof.edits.roles import Roles
from greenproof.model.change import Change
from greenproof.model.policy import Policy

roles = Roles(Change("files", {}, {}, {}), Policy())
for path in ("a.py", "tests/a.ts", "a.go", "A.java", "a.rs", "tests/pom.xml"):
    roles.of(path)
print(*sys.modules)
"""
    loaded = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True
    ).stdout
    heavy = [
        name for name in loaded.split() if name.endswith((".reading", ".runner")) or "tree_sitter" in name
    ]
    assert heavy == []
