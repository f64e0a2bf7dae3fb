"""Work on local processes and on a real Dask cluster, with workers that die."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import psutil
import pytest
from support import CALC, ROOT
from team import SKIPPED

from greenproof.model.errors import UsageError
from greenproof.system.executor import Workers


def doubled(chunk):
    if 13 in chunk:
        os.kill(os.getpid(), signal.SIGKILL)
    return [2 * number for number in chunk]


def sleeping(folder, chunk):
    try:
        Path(folder, "pid").write_text(str(os.getpid()))
        Path(folder, "started").touch()
        time.sleep(120)
    finally:
        Path(folder, "cleaned").touch()


def until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_item_that_kills_its_worker_is_named_and_the_rest_are_done():
    chunks = [list(range(start, start + 3)) for start in range(0, 30, 3)]
    results = list(Workers(2).map(doubled, chunks))
    assert sorted(results) == [(number, None if number == 13 else 2 * number) for number in range(30)]


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_workers_clean_up_and_end_with_their_parent(tmp_path, how):
    # A job that a script starts in the background ignores SIGINT.
    code = "import test_executor as t, sys; t.signal.signal(2, t.signal.default_int_handler); "
    code += "list(t.Workers(1).map(t.partial(t.sleeping, sys.argv[1]), [[1], [2]]))"
    env = os.environ | {"PYTHONPATH": f"{ROOT / 'tests'}{os.pathsep}{ROOT / 'tests/unit'}"}
    with subprocess.Popen(
        [sys.executable, "-c", code, tmp_path], env=env, stderr=subprocess.DEVNULL
    ) as parent:
        until((tmp_path / "started").exists)
        worker = psutil.Process(int((tmp_path / "pid").read_text()))
        parent.send_signal(how)
    until(lambda: not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE, 30)
    assert (tmp_path / "cleaned").exists()


def test_workers_import_nothing_from_the_folder_that_they_start_in(tmp_path, monkeypatch):
    (tmp_path / "signal.py").write_text("raise SystemExit(1)\n")
    monkeypatch.chdir(tmp_path)
    assert list(Workers(1).map(doubled, [[1]])) == [(1, 2)]
    assert "PYTHONSAFEPATH" not in os.environ


@pytest.mark.slow
def test_address_that_is_none_is_a_usage_error():
    with pytest.raises(UsageError, match="cannot use the Dask scheduler"):
        list(Workers(scheduler="nonsense://127.0.0.1:1").map(doubled, [[1]]))


@pytest.mark.slow
def test_cluster_gives_the_local_results_though_a_worker_is_killed(repo, tmp_path):
    from distributed import Client

    repo.commit(CALC)
    for number in range(12):
        repo.commit({**(CALC if number % 2 else SKIPPED), "notes.txt": str(number)})
    audit = ["audit", "--repository", repo.root.as_uri(), "--format", "json", "--no-cache"]

    def steady(text):
        report = json.loads(text)
        for check in (check for change in report["changes"] for check in change["checks"]):
            del check["seconds"]
        return report

    local = steady(repo.cli(*audit).stdout)
    with ExitStack() as stack:

        def start(*args, **options):
            child = stack.enter_context(subprocess.Popen([sys.executable, "-m", *map(str, args)], **options))
            stack.callback(child.kill)
            return child

        serve = partial(start, cwd=tmp_path, stderr=subprocess.DEVNULL)
        file = tmp_path / "scheduler.json"
        here = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        here += ["--scheduler-file", file]
        serve("distributed.cli.dask_scheduler", *here, "--port", "0")
        workers = [
            serve(
                *("distributed.cli.dask_worker", *here, "--no-nanny", "--nthreads", "1", "--name", f"w{n}"),
                env=os.environ | {"XDG_CACHE_HOME": str(tmp_path / f"worker{n}"), "TMPDIR": str(tmp_path)},
            )
            for n in range(2)
        ]
        until(lambda: file.exists() and file.read_text().endswith("}"))
        address = json.loads(file.read_text())["address"]
        with Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
            first = next(a for a, info in client.scheduler_info()["workers"].items() if info["name"] == "w0")
            workers[0].send_signal(signal.SIGSTOP)  # so that it still holds work when it is killed
            run = start("greenproof", *audit, "--scheduler", address, stdout=subprocess.PIPE, cwd=repo.root)
            until(lambda: client.processing()[first])
            workers[0].kill()
        assert steady(run.communicate(timeout=120)[0]) == local
    assert (tmp_path / "worker1/greenproof/clones").is_dir()
    assert local["summary"]["verdicts"]["review"] >= 6
