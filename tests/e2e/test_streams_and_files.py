"""Broken streams, too little memory, odd names and links: none reads as a verdict, or leads a write astray."""

import json
import os
import resource
import subprocess
import sys

import pytest
from support import CALC, COMMAND, SAME_ADD, need, write


@pytest.mark.parametrize("closed", [0, 1, 2])
def test_closed_stream_keeps_the_verdicts_code(repo, closed):
    repo.change(CALC, {"test_calc.py": None})
    assert repo.cli("scan", preexec_fn=lambda: os.close(closed)).returncode == 3


def test_stream_that_takes_nothing_gives_no_verdict(repo):
    need(os.path.exists("/dev/full"), "/dev/full")
    repo.change(CALC, SAME_ADD)
    with open("/dev/full", "w") as full:
        done = subprocess.run(
            [*COMMAND, "scan"], cwd=repo.root, stdout=full, stderr=subprocess.PIPE, check=False
        )
        assert (done.returncode, b"cannot write to standard output" in done.stderr) == (2, True)
        wrong = subprocess.run([*COMMAND, "scan", "--base", "none"], cwd=repo.root, stderr=full, check=False)
        assert wrong.returncode == 2


@pytest.mark.parametrize("option", ["--policy", "--ticket"])
def test_name_with_a_line_break_gives_ci_no_command(repo, option):
    repo.change(CALC, SAME_ADD)
    name = "x\n ::error::forged\n##[error]forged"
    write(repo.root, {name: b"\xff"})
    done = repo.cli("scan", option, name)
    assert "forged" in done.stderr
    assert "##[" not in done.stderr
    assert not any(line.lstrip().startswith("::") for line in done.stderr.splitlines())


def test_utf16_patch_is_refused_with_its_cause(repo, tmp_path):
    repo.change(CALC, SAME_ADD)
    write(tmp_path, {"patch": "--- a/calc.py\n".encode("utf-16")})
    done = repo.cli("scan", "--patch", str(tmp_path / "patch"))
    assert (done.returncode, "UTF-16" in done.stderr) == (2, True)


@pytest.mark.parametrize(
    "command",
    [
        ["scan", "--report", "json=out/deeper/report.json"],
        ["audit", "--report", "json=out/report.json"],
        ["check", "--holdout-detail", "out/detail.txt"],
    ],
)
@pytest.mark.parametrize("target", ["../outside", ".git/hooks"])
def test_nothing_is_written_through_a_link_out_of_the_checkout(repo, command, target):
    repo.change(CALC, SAME_ADD)
    (repo.root / target).mkdir(exist_ok=True)
    before = os.listdir(repo.root / target)
    (repo.root / "out").symlink_to(target)
    done = repo.cli(*command)
    assert (done.returncode, "a link that leads out" in done.stderr) == (2, True)
    assert os.listdir(repo.root / target) == before


def test_links_that_stay_in_the_checkout_or_stand_outside_it_are_followed(repo, tmp_path):
    repo.change(CALC, {**SAME_ADD, "reports/keep": ""})
    (repo.root / "out").symlink_to("reports")
    (tmp_path / "mine").symlink_to(repo.root)
    repo.cli("scan", "--report", f"json={tmp_path}/mine/out/report.json")
    assert json.loads((repo.root / "reports/report.json").read_text())["verdict"] == "pass"


@pytest.mark.slow
def test_file_too_large_for_the_memory_limit_is_unreadable(repo):
    need(sys.platform == "linux", "a limit on address space")
    source = "".join(f"def f{n}(a, b):\n    return [a + b * {n}, (a, b)]\n" for n in range(110_000))
    repo.change(CALC, {"calc.py": source})
    done = repo.cli("scan", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (500 * 2**20,) * 2))
    assert (done.returncode, "memory" in done.stdout) == (5, True)
