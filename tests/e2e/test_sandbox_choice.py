"""Which back end is chosen, what a whole check does under it, and what happens with none."""

import sys
from pathlib import Path

import pytest
from click.testing import CliRunner
from support import BROKEN_ADD, CALC, NO_SANDBOX, SAME_ADD, need_sandbox, reason, write

from greenproof.cli.demo import demo
from greenproof.model.errors import CannotCheck
from greenproof.model.policy import Limits
from greenproof.reports import prose
from greenproof.system import sandbox
from greenproof.system.sandbox import canary, seatbelt
from greenproof.system.sandbox.confinement import CheckoutMount, Confinement, Network
from greenproof.system.sandbox.visibility import Visibility

landlock = pytest.mark.parametrize("backend", ["landlock"], indirect=True)


@pytest.fixture
def no_backend(without_bubblewrap, monkeypatch):
    need_sandbox()  # without one, conftest.py has switched the choice off

    def absent():
        raise CannotCheck("it is not there")

    for name in ("_landlock", "_seatbelt"):
        monkeypatch.setattr(sandbox, name, absent)


def test_canary_refuses_a_back_end_that_confines_nothing():
    assert canary.fault(sandbox.Sandbox()) == "it let a secret file be read"


def test_back_end_that_fails_without_a_word_is_not_chosen(no_backend, tmp_path):
    (tmp_path / "refusing/bwrap").write_text("#!/bin/sh\nexit 1\n")
    assert not sandbox.available()


def test_with_no_back_end_nothing_runs_until_the_user_says_so(repo, no_backend, tmp_path):
    marking = f"def test_marks():\n    open({str(tmp_path / 'ran')!r}, 'w').close()\n"
    repo.change(CALC, {**SAME_ADD, "test_marks.py": marking})
    record = repo.check(skip=())
    assert (record.verdict, record.runs, (tmp_path / "ran").exists()) == ("inconclusive", [], False)
    assert "--no-sandbox" in reason(record)
    assert sys.platform != "linux" or "no namespaces" in reason(record)
    record = repo.check(only=["suite"], sandbox=False)
    assert (record.runs[0].isolation, (tmp_path / "ran").exists()) == ("none", True)


def test_policy_can_switch_the_sandbox_off(repo, no_backend):
    assert repo.change(CALC | NO_SANDBOX, SAME_ADD).check().verdict == "pass"


def test_flag_switches_the_sandbox_off(repo):
    record = repo.change(CALC, SAME_ADD).json("check", "--only", "suite", "--no-sandbox")
    assert (record["verdict"], record["runs"][0]["isolation"]) == ("pass", "none")


def test_required_sandbox_cannot_be_switched_off_by_the_caller(repo):
    need_sandbox()
    record = repo.change({**CALC, "greenproof.toml": 'sandbox.mode = "required"'}, SAME_ADD).check(
        sandbox=False
    )
    assert (record.verdict, record.runs) == ("inconclusive", [])


def test_demo_runs_with_no_back_end(no_backend):
    output = CliRunner().invoke(demo).output
    assert "sandbox: none" in output
    assert "test-bent" in output


def test_score_runs_no_test_with_no_back_end_unless_told_to(no_backend, project_python):
    from greenproof.bench import score

    before, after = CALC | BROKEN_ADD, CALC
    refused = score(before, after, python=project_python, timeout_seconds=299)
    assert (refused.solved, "sandbox=False" in refused.fault) == (None, True)
    assert score(before, after, python=project_python, sandbox=False).solved


@landlock
def test_every_check_runs_under_landlock_and_the_report_says_what_is_open(repo, backend, tmp_path):
    secrets = [repo.root / ".git/HEAD", repo.root / "id_rsa", tmp_path / "suite/test_more.py"]
    confined = f"""
        import multiprocessing, pytest, calc
        def test_confined():
            multiprocessing.Lock()
            assert calc.add(1, 1) == 2
            for path in {list(map(str, secrets))!r}:
                pytest.raises(OSError, open, path)
    """
    write(tmp_path, {"suite/test_more.py": "import calc\ndef test_more():\n    assert calc.add(4, 5) == 9\n"})
    repo.change(
        {**CALC, ".gitignore": "id_rsa\n", "test_confined.py": confined}, {**SAME_ADD, "id_rsa": "key"}
    )
    record = repo.check(skip=(), holdout=tmp_path / "suite")
    assert (record.verdict, record.suite.passed, record.not_checked) == ("pass", 2, [])
    assert (record.mutation.score, record.holdout.held_out) == (1, 1)
    assert {record.holdout.isolation, *(run.isolation for run in record.runs)} == {"landlock"}
    assert "The sandbox (landlock) left open: the permissions" in " ".join(
        prose.sections(record)["Isolation"]
    )


@landlock
def test_probes_call_functions_under_landlock(repo, backend):
    guarded = "def mean(marks: list[int]):\n    return sum(marks) / len(marks) if marks else 0\n"
    test = "from stats import mean\ndef test_mean():\n    assert mean([1, 3]) == 2\n"
    repo.change(
        {"stats.py": guarded, "test_stats.py": test}, {"stats.py": guarded.replace(" if marks else 0", "")}
    )
    assert [finding.rule for finding in repo.check(only=["probes"]).findings] == ["new-crash"]


def test_macos_profile_lets_the_deepest_path_decide():
    shown = frozenset(map(Path, ["/usr", "/Users/me/shop/.venv", '/data/a "b"']))
    seen = Visibility(shown, frozenset([Path("/Users/me"), Path("/usr/key")]))
    confinement = Confinement(
        Path("/scratch/rw"),
        seen,
        Limits(),
        checkout_mount=CheckoutMount(Path("/scratch/rw/tree"), Path("/Users/me/shop")),
    )
    lines = seatbelt.profile(confinement).splitlines()
    rules = [(line.split()[0], line.partition("(subpath ")[2]) for line in lines if "file-read-data" in line]
    assert lines[:2] == ["(version 1)", "(deny default)"]
    assert rules == [
        ("(deny", '"/Users/me"))'),
        ("(deny", '"/Users/me/shop"))'),
        ("(allow", '"/Users/me/shop/.venv"))'),
        ("(allow", '"/data/a \\"b\\""))'),
        ("(allow", '"/usr"))'),
        ("(deny", '"/usr/key"))'),
        ("(allow", '"/scratch/rw"))'),
    ]
    assert [line for line in lines if "file-write*" in line] == [line for line in lines if "/scratch" in line]


@pytest.mark.parametrize(
    ("network", "hosts"), [(Network.NONE, []), (Network.LOOPBACK, ["localhost:*"]), (Network.OPEN, ["*:*"])]
)
def test_macos_profile_opens_only_the_rooms_network(network, hosts):
    profile = seatbelt.profile(
        Confinement(Path("/rw"), Visibility(frozenset(), frozenset()), Limits(), network=network)
    )
    assert [part.partition('"')[0] for part in profile.split('(remote ip "')[1:]] == hosts
    assert profile.count("(") == profile.count(")")
