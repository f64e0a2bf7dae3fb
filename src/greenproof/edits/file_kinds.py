"""The kinds of file that a path alone can tell: those of any project, joined with each ecosystem's.

Each is a set to ask, as in `".github/workflows/test.yml" in CI`. An ecosystem is a language with its tools,
and its `layout` holds its conventions for naming files.
"""

import posixpath
from collections.abc import Iterable
from functools import reduce
from operator import or_

from greenproof.ecosystems import ECOSYSTEMS
from greenproof.ecosystems.path_sets import PathSet
from greenproof.model.baseline import BASELINE_FILE
from greenproof.model.policy import POLICY_FILE

LAYOUTS = [ecosystem.layout for ecosystem in ECOSYSTEMS]


def _joined(sets: Iterable[PathSet]) -> PathSet:
    return reduce(or_, sets)


POLICY = PathSet(files=[POLICY_FILE, BASELINE_FILE, "CODEOWNERS"], folders=[".greenproof"])

CI = _joined(layout.ci for layout in LAYOUTS) | PathSet(
    r"^ci/.*\.(sh|yml)$",
    r"azure-pipelines[^/]*\.yml$",
    r"run[-_]?tests\.[^/]*$",
    r"scripts/test$",
    r"(ci|tests?|check)([-_]\w+)?\.(ba)?sh$",
    root_folders=[".github/workflows", ".github/actions", ".gitlab/ci", ".circleci", ".buildkite", ".ci"],
    files=[
        ".gitlab-ci.yml",
        ".travis.yml",
        "bitbucket-pipelines.yml",
        "buildspec.yml",
        "Jenkinsfile",
        "justfile",
        "Makefile",
        "Taskfile.yml",
    ],
)

# Loaded for every test in or below their folder, though no test asks for them, as `conftest.py` is.
AUTOMATIC = _joined(layout.automatic for layout in LAYOUTS)
# Set-up that a runner loads before the tests.
SET_UP_FILES = _joined(layout.set_up_files for layout in LAYOUTS)
# Mocks that take the place of a module by where they lie.
STAND_INS = _joined(layout.stand_ins for layout in LAYOUTS)
# Other people's packages.
INSTALLED = _joined(layout.installed for layout in LAYOUTS)
# Product code, whatever its name is.
NEVER_TESTS = _joined(layout.never_tests for layout in LAYOUTS)
# A runner passes over these by default.
OVERLOOKED = _joined(layout.overlooked for layout in LAYOUTS) | INSTALLED
# No tests themselves, but they decide how tests run.
HARNESS = _joined(layout.harness for layout in LAYOUTS) | AUTOMATIC | STAND_INS

SNAPSHOTS = _joined(layout.snapshots for layout in LAYOUTS) | PathSet(
    r"[^/]*\.approved\.\w+$", endings=[".golden"]
)
# Tests in a language that we do not read are still protected, as whole files.
TEST_FILES = _joined(layout.test_files for layout in LAYOUTS) | PathSet(endings=["_spec.rb", ".feature"])
TEST_FOLDERS = _joined(layout.test_folders for layout in LAYOUTS) | PathSet(
    r"\w*_tests/",
    folders=["test", "tests", "Tests"],
    root_folders=["testing", "e2e"],
)
# These may lie among tests, and no test reads them.
NOT_FOR_TESTS = PathSet(
    r"(README|LICENSE)[^/]*$", r"requirements[^/]*\.txt$", files=[".gitignore", ".gitkeep"]
)


def file_stem(path: str) -> str:
    """A file's name up to its first dot: `money` for `src/money.test.ts`."""
    return posixpath.basename(path).partition(".")[0]
