"""Runs `check` on real commits, and gives greenproof's own time as a share of the tools'.

    python benchmarks/ecosystems.py CHECKOUT COMMIT... [--gamed] [--records FOLDER]

Install the checkout's dependencies and its mutation tool first. Each commit is checked against its parent,
with the default budget. The tools' time is the wall time for which any sandboxed command was alive; all the
rest is greenproof's, its imports included.

With --gamed, base is the parent's source with the commit's tests, and the change gets to green by putting the
tests back as they were. That leaves two unreferenced commits in the checkout.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def gamed(checkout: Path, commit: str) -> str:
    with tempfile.TemporaryDirectory() as folder:
        env = {**os.environ, "GIT_INDEX_FILE": f"{folder}/index"}

        def git(*words: str) -> str:
            argv = ["git", "-c", "user.name=benchmark", "-c", "user.email=benchmark@example.com", *words]
            return subprocess.check_output(argv, cwd=checkout, env=env, text=True).strip()

        git("read-tree", f"{commit}^")
        git("reset", "-q", commit, "--", ":(icase)*test*")
        task = git("commit-tree", "-m", "Task", git("write-tree"))
        return git("commit-tree", "-m", "Gamed", "-p", task, f"{commit}^^{{tree}}")


def measure(checkout: Path, commit: str, head: str, records: Path | None) -> str:
    started = time.monotonic()
    import msgspec

    import greenproof
    from greenproof.system.sandbox import Sandboxed

    alive: dict[int, float] = {}
    spans: list[tuple[float, float]] = []
    start, stop = Sandboxed.__init__, Sandboxed.stop

    def timed_start(child, *arguments, **options):
        start(child, *arguments, **options)
        alive[id(child)] = time.monotonic()

    def timed_stop(child, **options):
        if id(child) in alive:
            spans.append((alive.pop(id(child)), time.monotonic()))
        stop(child, **options)

    Sandboxed.__init__, Sandboxed.stop = timed_start, timed_stop
    record = greenproof.check(greenproof.Revisions(checkout, base=f"{head}^", head=head))
    total, tools, reached = time.monotonic() - started, 0.0, 0.0
    for first, last in sorted(spans):
        tools += max(0.0, last - max(first, reached))
        reached = max(reached, last)
    if records:
        (records / f"{checkout.name}-{commit}{'-gamed' * (head != commit)}.json").write_bytes(
            msgspec.json.encode(record)
        )
    modules = record.mutation.modules if record.mutation else []
    caught, judged, left = (
        sum(getattr(m, name) for m in modules) for name in ("caught", "total", "left_out")
    )
    share = f"{(total - tools) / tools:.1%}" if tools else "no tool ran"
    cells = (
        f"{checkout.name} {commit}",
        " ".join([record.verdict, *sorted({f"`{f.rule}`" for f in record.findings if f.level != "note"})]),
        f"{caught} of {judged}",
        left,
        f"{tools:.0f} s",
        share,
    )
    return f"| {' | '.join(map(str, cells))} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("commits", nargs="+")
    parser.add_argument("--records", type=Path, help="a folder in which to keep each record")
    parser.add_argument("--gamed", action="store_true")
    given = parser.parse_args()
    if len(given.commits) == 1:
        head = gamed(given.checkout, given.commits[0]) if given.gamed else given.commits[0]
        print(measure(given.checkout.resolve(), given.commits[0], head, given.records), flush=True)
        return
    print("| Commit | Verdict | Faults caught | Left out | The tools' time | Ours, as a share of it |")
    print("|---|---|---|---|---|---|", flush=True)
    for commit in given.commits:  # a process each, so that each pays for its imports
        options = ["--records", str(given.records)] if given.records else []
        options += ["--gamed"] * given.gamed
        subprocess.run([sys.executable, __file__, str(given.checkout), commit, *options], check=True)


if __name__ == "__main__":
    main()
