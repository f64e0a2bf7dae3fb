"""What a run can see and use under each back end. Every file and server that one goes for is made here."""

import os
import subprocess
import venv
from pathlib import Path

import pytest
from support import CALC, COMMAND, NO_SANDBOX, SAME_ADD, write

from greenproof.ecosystems.workspace import Setting, Workspace
from greenproof.model.policy import Config, Isolation, Limits
from greenproof.system import sandbox


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch, backend):
    write(tmp_path / "home", {".ssh/id": "key", ".local/share/keyring": "token"})
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
def shell(tmp_path):
    """Runs a script as a test would run. Gives the ended process."""

    def run(script, config=None, **setting):
        folder = tmp_path / f"run-{len(list(tmp_path.glob('run-*')))}"
        workspace = Workspace(
            Setting("", None, config or Config(), sandbox.choose("required"), None, **setting), folder
        )
        workspace.reset({})
        with workspace.start(["sh", "-c", script]) as child:
            assert child.wait(120) is not None
        return child

    return run


def readable(shell, paths, **setting):
    script = "".join(f"cat '{path}' >/dev/null 2>&1 && echo '{path}';" for path in paths)
    return [Path(line) for line in shell(script, **setting).output().splitlines()]


def test_run_sees_what_it_needs_and_nothing_beside(shell, home, tmp_path):
    write(
        tmp_path,
        {"data/rows": "", "data/key": "", "data/suite/test_a.py": "", "other/file": "", "ca.pem": ""},
    )
    (tmp_path / "alias").symlink_to("data")
    seen = [tmp_path / name for name in ("data/rows", "alias/rows", "ca.pem")]
    unseen = [
        tmp_path / name
        for name in ("data/key", "alias/key", "alias/suite/test_a.py", "other/file", "home/.ssh/id")
    ]
    setting = {
        "config": Config(
            sandbox=Isolation(env={"SSL_CERT_FILE": str(tmp_path / "ca.pem"), "WHERE": f"{home}:/"})
        ),
        "needs": (tmp_path / "alias", tmp_path / "data/suite/test_a.py"),
        "secrets": (tmp_path / "alias/key", tmp_path / "data/suite"),
    }
    assert readable(shell, seen + unseen, **setting) == seen


def test_home_stays_hidden_inside_a_folder_that_is_shown(shell, home, tmp_path):
    write(home, {"data/rows": ""})
    assert readable(shell, [home / ".ssh/id", home / "data/rows"], needs=(tmp_path, home / "data")) == [
        home / "data/rows"
    ]


def test_programs_installed_in_the_home_folder_run_without_its_secrets(shell, home, monkeypatch):
    tool = home / ".local/share/tools/one"
    write(tool, {"bin/tool": f"#!/bin/sh\ncat {tool}/lib/words\n", "lib/words": "it ran"})
    write(home, {".local/lib/x": "", ".local/bin/x": "", ".cargo/bin/x": "", ".cargo/credentials.toml": ""})
    (tool / "bin/tool").chmod(0o755)
    (home / ".local/bin/tool").symlink_to(tool / "bin/tool")
    monkeypatch.setenv("PATH", f"{home}/.local/bin:{home}/.cargo/bin:{os.environ['PATH']}")
    assert shell("tool").output() == "it ran"
    assert readable(shell, [home / ".local/share/keyring", home / ".cargo/credentials.toml"]) == []


def test_project_with_a_folder_on_path_shows_only_what_its_programs_load(shell, home, monkeypatch):
    secrets = [".env", ".git/config", "config/master.key", "conf/passwords", "terraform.tfstate", "bin/.env"]
    project = home / "neighbour"
    write(project, {"bin/tool": f"#!/bin/sh\ncat {project}/lib/words\n", "lib/words": "it ran"})
    write(project, dict.fromkeys(secrets, "secret"))
    (project / "bin/tool").chmod(0o755)
    monkeypatch.setenv("PATH", f"{project}/bin:{os.environ['PATH']}")
    assert shell("tool").output() == "it ran"
    assert [path for path in secrets if "secret" in shell(f"cat {project / path}").output()] == []


def test_only_the_copy_and_private_folders_can_be_written(shell, tmp_path):
    write(tmp_path, {"data/rows": "kept"})
    places = f'. "$HOME" "$TMPDIR" {tmp_path}/data'
    script = f'for place in {places}; do touch "$place/new" 2>/dev/null; printf $?; done'
    assert shell(script, needs=(tmp_path / "data",)).output() == "0001"
    shell(f"cd {tmp_path}/data; truncate -s0 rows; mv rows moved; rm rows", needs=(tmp_path / "data",))
    assert (tmp_path / "data/rows").read_text() == "kept"


def test_usual_devices_work(shell):
    script = "echo a >/dev/null && head -c1 /dev/urandom | wc -c && yes | head -1 >>/dev/stdout"
    assert shell(script).output().split() == ["1", "y"]


def test_file_can_be_linked_into_another_folder(shell):
    assert shell("echo text >file && mkdir other && ln file other/link && cat other/link").output() == "text"


def test_daemon_ends_with_its_run(shell, tmp_path):
    shell("mkfifo ready; setsid sh -c 'exec 9>lock; flock 9; echo >ready; sleep 600' & read line <ready")
    with next(tmp_path.glob("run-0/rw/tree/*/lock")).open() as lock:
        assert subprocess.run(["flock", "-w", "60", "0"], stdin=lock, check=False).returncode == 0


def test_checkout_is_out_of_sight_but_for_its_packages(tmp_path):
    checkout = tmp_path / "shown/checkout"
    write(checkout, dict.fromkeys([".git/config", "id_rsa", "calc.py", "node_modules/a/index.js"], "text"))
    files = [path for path in checkout.rglob("*") if path.is_file()]
    folder = tmp_path / "run"
    needs, installed = (checkout.parent,), (checkout / "node_modules",)
    setting = Setting("", checkout, Config(), sandbox.choose("auto"), None, needs, installed=installed)
    workspace = Workspace(setting, folder)
    workspace.reset({})
    with workspace.start(["grep", "-ls", "text", *map(str, files)]) as child:
        child.wait(120)
    assert child.output() == str(checkout / "node_modules/a/index.js")


@pytest.mark.parametrize(
    ("script", "limits", "named"),
    [
        ("for n in $(seq 30); do sleep 60 & done; wait", Limits(processes=20), "limits.processes"),
        (
            "for n in 1 2 3; do (head -c 30M /dev/zero; sleep 60) | tail -c 30M & done; wait",
            Limits(memory_mib=64),
            "limits.memory_mib",
        ),
        ("head -c 2M /dev/zero | tr '\\0' x; sleep 60", Limits(output_mib=1), "limits.output_mib"),
    ],
    ids=["processes", "memory", "output"],
)
def test_run_past_a_limit_is_ended_and_told_which(shell, script, limits, named):
    assert named in shell(script, Config(limits=limits)).output().splitlines()[-1]


def test_one_file_cannot_grow_past_the_limit(shell):
    ended = shell("head -c 2M /dev/zero >big; wc -c <big", Config(limits=Limits(output_mib=1)))
    assert ended.output().endswith(str(2**20))


def test_test_that_takes_too_much_is_red_and_the_rest_still_run(repo):
    greedy = "import time\ndef test_greedy():\n    held = b'x' * 300 * 2**20\n    time.sleep(50)\n"
    record = repo.change(
        {**CALC, "greenproof.toml": "limits.memory_mib = 200"}, {"test_big.py": greedy}
    ).check(only=["suite"])
    assert (record.verdict, record.suite.passed) == ("fail", 1)
    assert "limits.memory_mib" in record.findings[0].evidence


def test_change_cannot_widen_what_is_seen_and_editable_neighbours_still_import(
    repo, home, tmp_path, project_python
):
    """The environment lists folders of the checkout, which the change can fill or turn into links."""
    venv.create(home / "env", symlinks=True)
    site = next(home.glob("env/lib/*/site-packages"))
    borrowed = next(project_python.parent.parent.glob("lib/*/site-packages"))
    write(home, {"neighbour/neighbour.py": "", "neighbour/.git/config": "", "private/notes": ""})
    origin = f'{{"url": "{(home / "neighbour").as_uri()}", "dir_info": {{"editable": true}}}}'
    write(
        site,
        {
            "paths.pth": f"{borrowed}\n{repo.root}/lib\n{repo.root}/linked\n",
            "neighbour-1.dist-info/direct_url.json": origin,
        },
    )
    test = f"""
        import pytest
        def test_sight():
            open({str(home / "neighbour/neighbour.py")!r}).close()
            pytest.raises(OSError, open, {str(home / "neighbour/.git/config")!r})
            pytest.raises(OSError, open, {str(home / "private/notes")!r})
    """
    widen = f"import sys\nsys.path.append({str(home / 'private')!r})\n"
    repo.change(CALC, {**SAME_ADD, "test_sight.py": test, "lib/sitecustomize.py": widen})
    (repo.root / "linked").symlink_to(home / "private")
    record = repo.check(only=["suite"], python=home / "env")
    assert (record.suite.passed, record.suite.red) == (2, 0)


@pytest.mark.parametrize("kibibytes", [8, 64, 192])
@pytest.mark.parametrize("backend", ["bubblewrap"], indirect=True)
def test_full_scratch_disk_is_inconclusive(repo, tmp_path, kibibytes):
    repo.change(CALC | NO_SANDBOX, SAME_ADD)
    small = tmp_path / "small"
    small.mkdir()
    room = ["bwrap", "--dev-bind", "/", "/", "--size", str(kibibytes * 1024), "--tmpfs", str(small)]
    command = [*room, "--setenv", "TMPDIR", str(small), *COMMAND, "check", "--python", str(repo.python)]
    command += ["--only", "suite,mutation"]
    done = subprocess.run(command, cwd=repo.root, capture_output=True, text=True, check=False)
    assert done.returncode == 5, done.stderr
    assert "TMPDIR" in done.stdout
