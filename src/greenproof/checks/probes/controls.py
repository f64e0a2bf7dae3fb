"""Tests that must fail, to be run after the project's own."""

import posixpath

from greenproof.ecosystems.runner import TestId
from greenproof.model.change import Blob

_BODIES = {
    "test_assert": "assert 1 == 2",
    "test_approx": "assert 1.0 == pytest.approx(1.001)",
    "test_raises": "with pytest.raises(KeyError): pass",
    "test_isclose": "assert math.isclose(1.0, 1.001)",
    "test_assert_equal": "unittest.TestCase().assertEqual(1, 2)",
    "test_assert_almost_equal": "unittest.TestCase().assertAlmostEqual(1.0, 1.001)",
    "test_assert_true": "unittest.TestCase().assertTrue(False)",
    "test_assert_raises": "unittest.TestCase().assertRaises(KeyError, int)",
}


class Controls:
    """They stand beside a test of the project, so that its conftest.py and settings hold for them too."""

    def __init__(self, beside: TestId) -> None:
        path = posixpath.join(posixpath.dirname(beside.path), "test_greenproof_controls_test.py")
        text = "import math, unittest, pytest\n"
        text += "".join(f"def {name}():\n    {body}\n" for name, body in _BODIES.items())
        self.files = {path: Blob.of(text.encode())}
        self.tests = {TestId(path, (name,)): body for name, body in _BODIES.items()}
