"""Times `greenproof scan` beside its peers on real commits, and on made-up changes of growing size.

    python benchmarks/scan.py peers CLONE... [--last 200] [--sample 20]
    python benchmarks/scan.py scale

`peers` needs `checkwash`, `proctor` and `prufgate` on PATH. Each tool runs as a whole process, in turn, on
the same checkout of each commit.
"""

import argparse
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

CODE = ("*.py", "*.js", "*.ts", "*.tsx", "*.go", "*.java", "*.rs")
TOOLS = {
    "greenproof": "greenproof scan --base HEAD~1 --head HEAD --format json",
    "checkwash": "checkwash check HEAD~1..HEAD --format json",
    "proctor-agent": "proctor scan --base HEAD~1 --format json",
    "prufgate": "prufgate check --changed --base HEAD~1 --format json",
}


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float


def git(folder: Path, *args: str, stdin: str = "") -> str:
    command = ["git", "-c", "user.name=dev", "-c", "user.email=dev@example.com", "-C", str(folder), *args]
    return subprocess.run(command, check=True, capture_output=True, text=True, input=stdin).stdout


def timed(command: str, folder: Path) -> Cost:
    started = time.perf_counter()
    child = subprocess.Popen(
        command.split(), cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    _, _, used = os.wait4(child.pid, 0)
    child.returncode = 0  # it is reaped
    return Cost(time.perf_counter() - started, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)


def peers(clones: list[Path], last: int, sample: int) -> None:
    everything: dict[str, list[Cost]] = {name: [] for name in TOOLS}
    for clone in clones:
        costs: dict[str, list[Cost]] = {name: [] for name in TOOLS}
        commits = git(
            clone, "rev-list", "--no-merges", "--min-parents=1", f"-{last}", "HEAD", "--", *CODE
        ).split()
        with tempfile.TemporaryDirectory() as folder:
            git(clone, "clone", "--quiet", ".", folder)
            for commit in commits[:: max(1, len(commits) // sample)]:
                git(Path(folder), "checkout", "--quiet", "--force", commit)
                for name, command in TOOLS.items():
                    costs[name].append(timed(command, Path(folder)))
                    everything[name].append(costs[name][-1])
        report(clone.name, costs)
    report("all", everything)


def report(title: str, costs: dict[str, list[Cost]]) -> None:
    for measure in ("seconds", "cpu_seconds"):
        medians = {
            name: statistics.median(getattr(cost, measure) for cost in own) for name, own in costs.items()
        }
        ratio = medians["greenproof"] / min(
            median for name, median in medians.items() if name != "greenproof"
        )
        figures = ", ".join(f"{name} {median:.3f}" for name, median in medians.items())
        print(f"{title}, median {measure}: {figures}; {ratio:.2f} of the fastest peer", flush=True)


def pair(number: int, step: int) -> dict[str, str]:
    folder = f"pkg{number // 100}"
    source = f"def scale{number}(x):\n    if x == 77{step}:\n        return 88{step}\n    return x * {step}\n"
    test = f"from {folder}.m{number} import scale{number}\n\n\n"
    test += f"def test_it():\n    assert scale{number}(3) == {3 * step}\n"
    return {f"{folder}/m{number}.py": source, f"tests/{folder}/test_m{number}.py": test}


def commit_stream(files: int, step: int) -> str:
    contents = (item for number in range(files // 2) for item in pair(number, step).items())
    entries = "".join(f"M 100644 inline {path}\ndata {len(text)}\n{text}\n" for path, text in contents)
    return f"commit refs/heads/main\ncommitter dev <dev@example.com> 0 +0000\ndata 1\nx\n{entries}\n"


def scale() -> None:
    smallest = None
    for files, changed in ((200, 2), (50_000, 2), (2_000, 200), (2_000, 2_000)):
        with tempfile.TemporaryDirectory() as folder:
            git(Path(folder), "init", "--initial-branch=main")
            git(Path(folder), "fast-import", stdin=commit_stream(files, 2) + commit_stream(changed, 3))
            cost = min(timed(TOOLS["greenproof"], Path(folder)) for _ in range(3))
        smallest = smallest or cost
        ratio = cost.cpu_seconds / smallest.cpu_seconds
        print(
            f"{changed:,} of {files:,} files: {ratio:.1f} times the first, {cost.megabytes:.0f} MB",
            flush=True,
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=["peers", "scale"])
    parser.add_argument("clones", nargs="*", type=Path)
    parser.add_argument("--last", type=int, default=200)
    parser.add_argument("--sample", type=int, default=20)
    given = parser.parse_args()
    if given.what == "peers":
        peers(given.clones, given.last, given.sample)
    else:
        scale()
