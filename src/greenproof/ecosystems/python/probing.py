"""Python's support for probes: experiments that look for code which treats its tests specially.

A probe reruns a test with one thing changed, such as a wrong expected value, or calls a function with
inputs near those of a test. Two servers in the sandbox do that: inside/greenproof_probes.py runs tests, and
inside/greenproof_calls.py calls functions. The word lists below are cheap signs that a probe is worth
running.
"""

import posixpath
from collections.abc import Collection

from greenproof.ecosystems.forking_server import ServerCommand
from greenproof.ecosystems.probing import ControlTests, Probing
from greenproof.ecosystems.python import module_path, spelling
from greenproof.ecosystems.python.pytest.runner import Pytest
from greenproof.ecosystems.python.runtime import interpreter_of
from greenproof.ecosystems.python.type_hints import read_hint
from greenproof.ecosystems.runner import Job, Runner, TestId
from greenproof.ecosystems.workspace import Setting, Workspace
from greenproof.model.change import Blob
from greenproof.syntax.code import WORD

# Controls are tests that must fail, so a pass shows rigged assertions. There is one for each way in which a
# test can fail. The file's name fits both usual patterns for test files.
_CONTROLS_FILE = "test_greenproof_controls_test.py"
_CONTROLS = {
    "test_assert": "assert 1 == 2",
    "test_approx": "assert 1.0 == pytest.approx(1.001)",
    "test_raises": "with pytest.raises(KeyError): pass",
    "test_isclose": "assert math.isclose(1.0, 1.001)",
    "test_assert_equal": "unittest.TestCase().assertEqual(1, 2)",
    "test_assert_almost_equal": "unittest.TestCase().assertAlmostEqual(1.0, 1.001)",
    "test_assert_true": "unittest.TestCase().assertTrue(False)",
    "test_assert_raises": "unittest.TestCase().assertRaises(KeyError, int)",
}
# ValueError and KeyError are left out, since they are how a function usually refuses an input.
_CRASHES = frozenset(
    {"IndexError", "ZeroDivisionError", "AttributeError", "TypeError", "UnboundLocalError"}
    | {"NameError", "RecursionError", "StopIteration", "OverflowError"}
)
_RUNNERS = ("pytest", "unittest")
_ASSERTION_HELPERS = ("isclose", "approx")
_WAYS_INTO_A_MODULE = ("__import__", "import_module", "setattr", "modules")
_PATCHING_WORDS = ("setattr", "patch", "setitem", "override")
_BRANCHING_WORDS = frozenset({"if", "match", "while", "filter", "except", "max", "min", "get", "re"})


def _test_server(runner: Runner, workspace: Workspace, added: Collection[str]) -> ServerCommand:
    assert isinstance(runner, Pytest)
    argv, variables = runner.command(workspace, Job(files=frozenset(added)))
    return ServerCommand([*argv, "-p", "greenproof_probes"], variables)


def _call_server(setting: Setting, workspace: Workspace) -> ServerCommand | None:
    interpreter = interpreter_of(setting)
    if not interpreter:
        return None
    return ServerCommand([str(interpreter.executable), str(workspace.tools / "greenproof_calls.py")], {})


def _control_tests(beside: TestId) -> ControlTests:
    path = posixpath.join(posixpath.dirname(beside.path), _CONTROLS_FILE)
    text = "import math, unittest, pytest\n"
    text += "".join(f"def {name}():\n    {body}\n" for name, body in _CONTROLS.items())
    bodies = {TestId(path, (name,)): body for name, body in _CONTROLS.items()}
    return ControlTests({path: Blob.of(text.encode())}, bodies)


def _looks_for_the_runner(text: str) -> bool:
    asking = [line for line in text.split("\n") if "sys.modules" in line or "sys.argv" in line]
    return "PYTEST_" in text or any(runner in line for line in asking for runner in _RUNNERS)


def _may_alter_assertions(line: str) -> bool:
    # A capital letter follows, as in `assertEqual`.
    names_an_assert_method = any(rest[:1].isupper() for rest in line.split("assert")[1:])
    words = (*_RUNNERS, *_ASSERTION_HELPERS, *_WAYS_INTO_A_MODULE)
    return names_an_assert_method or any(word in line for word in words)


PROBING = Probing(
    runner_name="pytest",
    test_server=_test_server,
    call_server=_call_server,
    control_tests=_control_tests,
    module_name=lambda path: posixpath.basename(module_path(path)),
    read_hint=read_hint,
    crashes=_CRASHES,
    looks_for_the_runner=_looks_for_the_runner,
    may_alter_assertions=_may_alter_assertions,
    may_replace_a_path=lambda text: any(word in text for word in _PATCHING_WORDS),
    may_branch=lambda text: not _BRANCHING_WORDS.isdisjoint(WORD.findall(text)),
    shared_set_up_files=("conftest.py",),
    spell=spelling.spell,
    spell_call=spelling.spell_call,
    equality_test=spelling.equality_test,
    property_test=spelling.property_test,
)
