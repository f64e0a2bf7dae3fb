"""Python, with pytest's and unittest's ways of writing tests."""

from greenproof.languages.model import SourceFile, TestFile
from greenproof.languages.python.source import PythonSource
from greenproof.languages.python.syntax import Parsed, refusing_deep_nesting
from greenproof.languages.python.tests import TestReader


def read_tests(path: str, data: bytes) -> TestFile:
    with refusing_deep_nesting():
        return TestReader(Parsed(path, data)).read()


def read_source(path: str, data: bytes) -> SourceFile:
    return PythonSource(Parsed(path, data))


def module_path(path: str) -> str:
    """The path by which a file is imported: no ending, and a package's folder for its `__init__`."""
    return path.removesuffix(".py").removesuffix("/__init__")
