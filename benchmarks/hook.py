"""Times the hook before a tool call, as a ratio to starting the same Python.

    python benchmarks/hook.py [--rounds N] [PATH/TO/bin/greenproof]

The commands take turns, so that a busy machine slows each alike. Bytecode is cached, as after an install.
"""

import argparse
import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

CALLS = {
    "an edit, allowed": ("Edit", {"file_path": "src/pay.py", "old_string": "a", "new_string": "b"}),
    "a write of 100 kB, allowed": ("Write", {"file_path": "src/pay.py", "content": "x = 1\n" * 17_000}),
    "a shell command, allowed": ("Bash", {"command": "cd src && pytest -q ../tests 2>&1 | tail -n 20"}),
    "an edit, refused": ("Edit", {"file_path": "tests/acceptance/test_pay.py"}),
    "a read, refused": ("Read", {"file_path": "../hidden/test_pay.py"}),
}


def timed(argv, data, env):
    """Seconds by the clock and of processor time, and the output."""
    before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    done = subprocess.run(argv, input=data, env=env, stdout=subprocess.PIPE, check=True)
    wall, after = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
    return wall, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, done.stdout


def make_project(folder):
    root = folder / "project"
    root.mkdir()
    (folder / "hidden").mkdir()
    (root / "greenproof.toml").write_text(
        'paths.acceptance = ["tests/acceptance/**"]\nholdout.suite = "../hidden"\n'
    )
    git = ["git", "-C", root, "-c", "user.name=bench", "-c", "user.email=bench@example.com"]
    for args in (["init", "-q", "--initial-branch=main"], ["add", "."], ["commit", "-qm", "Start"]):
        subprocess.run([*git, *args], check=True)
    return root


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", nargs="?", type=Path, default=Path(sys.executable).with_name("greenproof"))
    parser.add_argument("--rounds", type=int, default=100)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        env = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
        env["PYTHONPYCACHEPREFIX"] = f"{folder}/bytecode"
        usual = {"session_id": "s", "cwd": str(make_project(Path(folder))), "hook_event_name": "PreToolUse"}
        runs = {"python -c pass": ([args.command.with_name("python"), "-c", "pass"], b"")}
        for name, (tool, given) in CALLS.items():
            data = json.dumps({**usual, "tool_name": tool, "tool_input": given}).encode()
            runs[name] = [args.command, "hook", "claude"], data
        for name, (argv, data) in runs.items():  # the session's first call, and the bytecode
            assert (b'"deny"' in timed(argv, data, env)[2]) == name.endswith("refused"), name
        samples = [{name: timed(*run, env) for name, run in runs.items()} for _ in range(args.rounds)]
    medians = {name: [statistics.median(s[name][i] for s in samples) for i in (0, 1)] for name in runs}
    python = medians["python -c pass"]
    print(f"{'median of ' + str(args.rounds):28}{'clock':>10}{'ratio':>7}{'processor':>12}{'ratio':>7}")
    for name, (wall, cpu) in medians.items():
        print(
            f"{name:28}{wall * 1000:7.1f} ms{wall / python[0]:7.2f}{cpu * 1000:9.1f} ms{cpu / python[1]:7.2f}"
        )


if __name__ == "__main__":
    main()
