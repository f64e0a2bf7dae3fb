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
