"""The names of the files and folders that tools keep in a project.

The code that reads a change, or keeps the scratch copy in which tests run, may not import the packages for
each language. So these names are kept here, as data.
"""

import os
from pathlib import Path

# Python keeps a module's bytecode in this folder beside it, under a name that starts with the module's.
BYTECODE_FOLDER = "__pycache__"
BYTECODE_SOURCE_SUFFIX = ".py"

# A scratch copy keeps these between runs. They are costly to make, and their tools keep them up to date.
KEPT_BETWEEN_RUNS = frozenset({BYTECODE_FOLDER, ".pytest_cache", ".hypothesis", ".tox", ".nox"})
# `git status` in a scratch copy does not list these.
IGNORED_IN_COPIES = (BYTECODE_FOLDER, ".pytest_cache", "node_modules")
# A change is read without these.
_TOOL_FOLDERS = KEPT_BETWEEN_RUNS | {".git", ".hg", ".svn", "node_modules", ".mypy_cache", ".ruff_cache"}
# A plain folder is also read without the files that match these patterns.
BUILD_PRODUCTS = ("*.so", "*.pyd", "*.egg-info/", ".coverage", ".DS_Store")
# A held-out suite (tests that the change's author never sees) is read without the files that end in these.
STRAY_FILE_ENDINGS = (".DS_Store", ".coverage", ".pyc")
# These have `test` in their names and hold no tests, so they alone make no held-out suite.
TEST_SETUP_FILES = frozenset({"conftest.py"})


def is_tool_folder(folder: Path) -> bool:
    """Whether a folder is a tool's cache or an environment."""
    return folder.name in _TOOL_FOLDERS or is_environment(folder)


def is_environment(folder: Path) -> bool:
    # The marker alone would let a change hide any folder by adding one file.
    marked = (folder / "pyvenv.cfg").is_file() or (folder / "conda-meta").is_dir()
    return marked and any(os.path.lexists(folder / name) for name in ("bin/python", "Scripts/python.exe"))
