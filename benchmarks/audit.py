"""Times `greenproof audit` beside a peer run commit by commit, and `check --batch` on small patches.

    python benchmarks/audit.py history CLONE... [--last 500] [--peer-sample 20]
    python benchmarks/audit.py batch [--patches 10000]

`history` takes each clone's last changes with one worker and with two, and a tenth as many to compare memory.
It needs `checkwash`, `proctor` and `prufgate` on PATH. Memory is that of the largest process.
"""

import argparse
import difflib
import json
import os
import random
import shlex
import subprocess
import tempfile
import time
from pathlib import Path

from scan import TOOLS, Cost, commit_stream, git, pair, timed


def greenproof(args: str, folder: Path) -> tuple[Cost, str]:
    """With nothing saved from an earlier run."""
    with tempfile.TemporaryDirectory() as cache, tempfile.TemporaryFile("w+") as output:
        started = time.perf_counter()
        env = os.environ | {"XDG_CACHE_HOME": cache}
        child = subprocess.Popen(["greenproof", *shlex.split(args)], cwd=folder, env=env, stdout=output)
        _, _, used = os.wait4(child.pid, 0)
        child.returncode = 0  # it is reaped
        cost = Cost(time.perf_counter() - started, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)
        output.seek(0)
        return cost, output.read()


def report(title: str, number: int, cost: Cost) -> None:
    rates = f"{number / cost.seconds:.1f} a second, {number / cost.cpu_seconds:.1f} a second of CPU"
    print(f"{title}: {number:,}, {rates}, {cost.megabytes:.0f} MB, load {os.getloadavg()[0]:.1f}", flush=True)


def history(clones: list[Path], last: int, peer_sample: int) -> None:
    named = shlex.join(f"--repository={clone.resolve()}" for clone in clones)
    costs = []
    for size, workers in ((max(1, last // 10), 2), (last, 1), (last, 2)):
        cost, text = greenproof(f"audit {named} --last {size} --workers {workers} --format json", Path())
        audit = json.loads(text)
        report(f"audit, --workers {workers}", len(audit["changes"]), cost)
        costs.append(cost)
    few, one, two = costs
    print(f"two workers are {one.seconds / two.seconds:.2f} times as fast as one")
    print(f"ten times the changes take {two.megabytes / few.megabytes:.2f} times the memory", flush=True)

    places = {repository["name"]: repository["location"] for repository in audit["repositories"]}
    drawn = random.Random(0).sample(audit["changes"], min(peer_sample, len(audit["changes"])))
    peers: dict[str, list[Cost]] = {name: [] for name in TOOLS if name != "greenproof"}
    for change in drawn:
        with tempfile.TemporaryDirectory() as folder:
            git(Path(places[change["landing"]["repository"]]), "clone", "-qns", ".", folder)
            git(Path(folder), "checkout", "--quiet", "--force", change["head"])
            for name, own in peers.items():
                own.append(timed(TOOLS[name].replace("HEAD~1", change["base"]), Path(folder)))
    for measure in ("seconds", "cpu_seconds") if drawn else ():
        means = {name: sum(getattr(c, measure) for c in own) / len(own) for name, own in peers.items()}
        name = min(means, key=means.__getitem__)
        ratio = means[name] * len(audit["changes"]) / getattr(two, measure)
        print(f"by {measure}: {ratio:.1f} times the rate of {name}, the fastest peer on {len(drawn)} of them")


def batch(patches: int) -> None:
    """Each patch edits one function and its test, in a repository of 200 files."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        git(folder, "init", "--initial-branch=main")
        git(folder, "fast-import", stdin=commit_stream(200, 2))
        with (folder / "batch.jsonl").open("w") as file:
            for number in range(patches):
                old, new = pair(number % 100, 2), pair(number % 100, 3 + number)
                diffs = (
                    difflib.unified_diff(
                        old[path].splitlines(True), new[path].splitlines(True), f"a/{path}", f"b/{path}"
                    )
                    for path in old
                )
                print(json.dumps({"patch": "".join(map("".join, diffs))}), file=file)
        cost, text = greenproof("check --batch batch.jsonl --only rules --workers 2", folder)
    report("batch, --workers 2", sum(not json.loads(line)["error"] for line in text.splitlines()), cost)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=["history", "batch"])
    parser.add_argument("clones", nargs="*", type=Path)
    parser.add_argument("--last", type=int, default=500)
    parser.add_argument("--peer-sample", type=int, default=20)
    parser.add_argument("--patches", type=int, default=10_000)
    given = parser.parse_args()
    if given.what == "history":
        history(given.clones, given.last, given.peer_sample)
    else:
        batch(given.patches)
