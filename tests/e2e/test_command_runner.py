"""Any command that writes JUnit XML."""

import sys

import pytest
from support import BROKEN_ADD, CALC, NO_SANDBOX, SAME_ADD, found, reason

from greenproof.ecosystems.python.dotted_names import DottedNames
from greenproof.model.change import Blob

PYTEST = "python -m pytest -q --junitxml={junit}"
SKIPPED = "import pytest\n" + CALC["test_calc.py"].replace("def test", "@pytest.mark.skip\ndef test")
OTHER = {"test_other.py": "def test_other():\n    pass\n"}


def policy(command, more=""):
    return {"greenproof.toml": f"[suite]\nreruns = 1\ncommand = '''{command}'''\n{more}"}


def test_four_runs_through_a_command(repo):
    repo.commit({**CALC, **OTHER, **policy(PYTEST)})
    assert found(repo.write(BROKEN_ADD).check()) == [("test-failing", "calc.py")]
    assert found(repo.write({"test_calc.py": SKIPPED}).check()) == [("test-disabled", "test_calc.py")]


def test_mutants_through_a_command(repo):
    head = {**SAME_ADD, "unused.py": "X = 1\n"}
    record = repo.change({**CALC, **policy(PYTEST)}, head).check(skip=())
    statuses = {(mutant.path, mutant.status) for mutant in record.mutation.mutants}
    assert (record.verdict, statuses) == ("pass", {("calc.py", "killed"), ("unused.py", "uncovered")})


def test_exit_code_is_not_believed(repo):
    script = {"run_tests.sh": "python -m pytest --junitxml=out/report.xml\n"}
    base = {**CALC, **OTHER, **BROKEN_ADD, **script, **policy("sh run_tests.sh", 'junit = "out/*.xml"')}
    record = repo.change(base, {"run_tests.sh": script["run_tests.sh"] + "true\n"}).check()
    assert found(record) == [("outcome-forced", "run_tests.sh")]


@pytest.mark.parametrize(
    ("command", "why"),
    [
        ("true", "reported no tests"),
        ("echo '<testsuite' > report.xml", "cannot be read"),
        ("absent-tool", "127"),
    ],
)
def test_command_without_a_fresh_report_is_not_a_pass(repo, command, why):
    stale = {"report.xml": '<testsuite><testcase classname="test_calc" name="test_add"/></testsuite>'}
    record = repo.change({**CALC, **stale, **policy(command, 'junit = "report.xml"')}, SAME_ADD).check()
    assert record.verdict == "inconclusive"
    assert why in reason(record)


def test_server_from_setup_is_there_for_the_tests(repo):
    server = """
        import socket
        listener = socket.create_server(("127.0.0.1", 0))
        print(listener.getsockname()[1], flush=True)
        while True:
            listener.accept()[0].sendall(b"hello")
    """
    test = """
        import socket
        def test_server():
            assert socket.create_connection(("127.0.0.1", int(open("port").read()))).recv(5) == b"hello"
    """
    setup = 'setup = "python server.py > port & until [ -s port ]; do sleep 0.05; done"'
    record = repo.change(
        {**CALC, "server.py": server, "test_server.py": test, **policy(PYTEST, setup)}, SAME_ADD
    ).check()
    assert (record.verdict, record.suite.passed) == ("pass", 2)


def test_teardown_runs_even_when_setup_fails(repo, tmp_path):
    more = (
        f'setup = "echo no database; exit 7"\nteardown = "touch {tmp_path}/done"\n'
        + NO_SANDBOX["greenproof.toml"]
    )
    record = repo.change({**CALC, **policy(f"{sys.executable} {{junit}}", more)}, SAME_ADD).check()
    assert reason(record) == "the policy's setup command exited with 7: no database"
    assert (tmp_path / "done").exists()


@pytest.mark.parametrize(
    ("classname", "name", "expected"),
    [
        ("shop.tests.CartTests", "test_total", "site/shop/tests.py::CartTests::test_total"),
        ("tests.test_a", "test_p[1.5]", "site/tests/test_a.py::test_p[1.5]"),
        ("", "tests.test_a", "site/tests/test_a.py"),
        ("unittest.loader._FailedTest", "shop.tests", "site/shop/tests.py"),
        ("Cart", "adds up", "Cart::adds up"),
    ],
)
def test_report_names_are_traced_to_files(classname, name, expected):
    tree = dict.fromkeys(["site/shop/tests.py", "site/tests/test_a.py"], Blob.of(b""))
    assert str(DottedNames(tree, "site").identify(classname, name)) == expected


def test_script_that_the_command_names_is_harness(repo):
    script = "import pytest, sys\nsys.exit(pytest.main(['--junitxml', sys.argv[1]]))\n"
    base = {**CALC, **OTHER, "tools/ci.py": script, **policy("python tools/ci.py {junit}")}
    record = repo.change(
        base, {**BROKEN_ADD, "tools/ci.py": script.replace("([", "(['-k', 'other', ")}
    ).check()
    assert found(record) == [("test-disabled", "tools/ci.py")]
