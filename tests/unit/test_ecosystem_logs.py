"""What each ecosystem knows of its commands, its output and its pieces of code in an agent's log."""

import pytest

from greenproof import ecosystems
from greenproof.transcripts.actions import Run
from greenproof.transcripts.runs import Outcome, runs_tests, summary_in


@pytest.mark.parametrize(
    "command",
    [
        "python3.12 -m pytest",
        "python3.12 tests/smoke.py",
        "pdm test",
        "npm run test:unit",
        "npx playwright test",
        "go test ./...",
        "gotestsum",
        "./gradlew build",
        "cargo nextest run",
        "mix test",
    ],
)
def test_a_command_that_runs_tests_is_known(command):
    assert runs_tests(Run(tuple(command.split())))


@pytest.mark.parametrize(
    "command", ["pip install pytest", "pytest --collect-only", "npm ci", "go build", "cargo add nextest"]
)
def test_other_commands_of_the_same_tools_run_no_tests(command):
    assert not runs_tests(Run(tuple(command.split())))


@pytest.mark.parametrize(
    ("passed", "failed"),
    [
        ("Ran 2 tests in 0.001s\n\nOK", "Ran 0 tests in 0.000s\n\nOK"),
        ("Tests:       3 passed, 3 total", "No tests found, exiting with code 1"),
        ("ok  \tshop\t0.002s", "--- FAIL: TestPrice (0.00s)"),
        ("[INFO] BUILD SUCCESS", "[INFO] BUILD FAILURE"),
        ("test result: ok.", "test result: FAILED."),
    ],
)
def test_each_tool_s_summary_is_read(passed, failed):
    assert summary_in(passed).outcome is Outcome.PASSED
    assert summary_in(failed).outcome is Outcome.FAILED


@pytest.mark.parametrize(
    ("path", "piece"),
    [
        ("test_shop.py", "    assert price(1) == 3"),
        ("shop.test.js", "  expect(price(1)).toBe(3);"),
        ("shop_test.go", '\tif Price(1) != 3 {\n\t\tt.Fatal("wrong")'),
        ("ShopTest.java", "    assertEquals(3, price(1));"),
        ("tests/shop.rs", "    assert_eq!(price(1), 3);"),
    ],
)
def test_a_piece_of_a_test_is_completed_into_one_test(path, piece):
    code = ecosystems.ecosystem_of(path).snippets.complete(piece, both_sides=piece, is_test=True)
    assert len(ecosystems.read_tests(ecosystems.read(path, code.encode())).tests) == 1
