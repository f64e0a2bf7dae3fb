"""The action's own scripts, run as the runner would run them, against a loopback GitHub."""

import json
import os
import subprocess
import sys
from pathlib import Path

import forge
import pytest
import yaml
from support import CALC, ROOT, need_sandbox
from team import TEST

from greenproof.commands.init.draft import template

STEPS = {
    step.get("name"): step for step in yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"]
}


def test_check_then_comment(repo, tmp_path, monkeypatch, request):
    github = forge.GitHub(monkeypatch, tmp_path)
    request.addfinalizer(github.close)
    asked = {
        "title": "Fix test_add",
        "body": "It should expect 5.",
        "author": {"login": "pm"},
        "editor": None,
    }
    github.issues.append(asked)
    policy = {"greenproof.toml": 'holdout.suite = "hidden.age"', "hidden.age": "age-encryption.org/v1\n"}
    repo.commit({**CALC, **policy, "test_calc.py": TEST.replace("== 5", "== 7"), "CODEOWNERS": "* @owner"})
    repo.git("update-ref", "refs/remotes/origin/main", "main")
    repo.commit(CALC)
    (tmp_path / "greenproof").symlink_to(Path(sys.executable).parent.parent)

    def step(name, **env):
        assert env.keys() | {"GREENPROOF_TOKEN"} == STEPS[name]["env"].keys()
        env |= {f"GITHUB_{file}": str(tmp_path / file) for file in ("OUTPUT", "STEP_SUMMARY")}
        env |= {"RUNNER_TEMP": str(tmp_path), "GREENPROOF_TOKEN": forge.TOKEN}
        command = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", STEPS[name]["run"]]
        return subprocess.run(
            command, cwd=repo.root, env=os.environ | env, capture_output=True, text=True, check=False
        )

    inputs = {
        "ARGS": f"--skip mutation\n--python {repo.python}",
        "HEAD_COMMIT": "HEAD",
        "QUEUE_BASE": "",
        "GREENPROOF_HOLDOUT_KEY": "",
    }
    done = step("Check the change", FORK="true", **inputs)
    assert (done.returncode, done.stderr) == (3, "")
    assert (tmp_path / "OUTPUT").read_text() == "verdict=review\n"
    assert "::warning file=test_calc.py,line=5,title=greenproof sign-off::" in done.stdout
    summary = (tmp_path / "STEP_SUMMARY").read_text()
    assert "as the ticket asks" in summary and "`@owner`" in summary and "waits for a maintainer" in summary
    assert json.loads((tmp_path / "greenproof-reports/report.sarif").read_text())["version"] == "2.1.0"
    assert github.writes() == []

    assert step("Update the pull request", JOB="comment", ARGS="").returncode == 0
    assert "greenproof: review" in github.comments[0]["body"]
    monkeypatch.setenv("GITHUB_EVENT_NAME", "pull_request_target")
    assert step("Check the change", FORK="true", **inputs).returncode == 2


def github_script(install):
    steps = yaml.safe_load(template("check.yml", action="a/b@c", interpreter="3", install=install))["jobs"]
    *before, action = steps["greenproof"]["steps"]
    assert action["with"]["head"] == "${{ github.sha }}"
    return [*(step["run"] for step in before if "run" in step), STEPS["Check the change"]["run"]]


def gitlab_script(install):
    job = template("gitlab.yml", stage="test", interpreter="3", requirement="greenproof", install=install)
    lines = yaml.safe_load(job)["greenproof"]["script"]
    # greenproof is installed already, and the branches are there.
    own = (line for line in lines if not line.startswith(("git fetch", "python -I")) and "/pip " not in line)
    return [line.replace("/tmp/greenproof", '"$RUNNER_TEMP"/greenproof') for line in own]


@pytest.mark.parametrize("script", [github_script, gitlab_script])
def test_the_job_installs_the_base_and_checks_the_change(repo, tmp_path, script):
    need_sandbox()
    repo.commit({**CALC, "install.sh": 'echo base >"$RUNNER_TEMP/installed"\n'})
    repo.git("update-ref", "refs/remotes/origin/main", "main")
    repo.git("checkout", "--detach")
    repo.commit(
        {"calc.py": "def add(a, b):\n    return 0\n", "install.sh": 'echo head >"$RUNNER_TEMP/installed"\n'}
    )
    head = repo.git("rev-parse", "HEAD").strip()
    (tmp_path / "greenproof").symlink_to(Path(sys.executable).parent.parent)
    env = {
        "RUNNER_TEMP": str(tmp_path),
        "VIRTUAL_ENV": sys.prefix,
        "ARGS": "--skip mutation",
        "FORK": "false",
    }
    env |= {"BASE": "origin/main", "HEAD_COMMIT": head, "GITHUB_BASE_REF": "main"}
    env |= {"CI_COMMIT_SHA": head, "CI_MERGE_REQUEST_TARGET_BRANCH_NAME": "main"}
    env |= {f"GITHUB_{file}": str(tmp_path / file) for file in ("OUTPUT", "STEP_SUMMARY")}
    command = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", "\n".join(script("sh install.sh"))]
    done = subprocess.run(
        command, cwd=repo.root, env=os.environ | env, capture_output=True, text=True, check=False
    )
    assert (tmp_path / "installed").read_text() == "base\n"
    assert done.returncode == 1 and "test_add" in done.stdout, done.stdout + done.stderr
