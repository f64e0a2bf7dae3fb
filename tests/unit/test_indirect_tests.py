"""An edit to a job that runs tests needs sign-off, however many steps lie between it and the runner."""

import json

import pytest
from support import CALC, scan

WORKFLOW = ".github/workflows/ci.yml"


def ci(command, env=""):
    return {WORKFLOW: f"on: push\nenv: {{{env}}}\njobs:\n  build:\n    steps:\n      - run: {command}\n"}


def package(**scripts):
    return {"package.json": json.dumps({"scripts": scripts})}


def edited(base, path, old, new):
    assert old in base[path]
    record = scan(CALC | base, {path: base[path].replace(old, new)})
    return [(item.kind, item.path) for item in record.protected]


@pytest.mark.parametrize(
    ("base", "path", "old", "new"),
    [
        ({"go.sh": "R=${R:-pytest}\n$R -q\n"}, "go.sh", "-q", "-q || true"),
        ({"go.sh": "$RUNNER -q\n"}, "go.sh", "-q", "-q || true"),
        (ci("./go.sh", "R: pytest") | {"go.sh": "set -e\n$R\necho done\n"}, "go.sh", "set -e\n", ""),
        (ci("$R -q", "R: pytest"), WORKFLOW, "-q", "-q || :"),
        (ci("./go.sh") | {"go.sh": "pytest\n"}, WORKFLOW, "go.sh", "go.sh; exit 0"),
        (ci("make all") | {"Makefile": "all: unit\nunit:\n\tpytest\n"}, WORKFLOW, "make", "make -i"),
        (ci("make") | {"Makefile": "unit:\n\tpytest\n"}, WORKFLOW, "make", "make || true"),
        ({"Makefile": "R = pytest\nall:\n\t$(R) -q\n"}, "Makefile", "\t", "\t-"),
        ({"Makefile": "all:\n\t$(PYTEST) -q\n"}, "Makefile", "-q", "-q || true"),
        ({"Makefile": "test:\n\tpytest\n"}, "Makefile", "test:", ".IGNORE:\ntest:"),
        ({"Makefile": "R = pytest\ninclude a.mk\n", "a.mk": "all:\n\t$(R) -q\n"}, "a.mk", "-q", "-q | cat"),
        ({"bin/go": "#!/bin/sh\nbin/in.sh\n", "bin/in.sh": "pytest\n"}, "bin/go", "in.sh", "in.sh &"),
        (ci("./wrap.sh pytest") | {"wrap.sh": '"$@"\n'}, "wrap.sh", '"\n', '" || true\n'),
        (package(unit="jest"), "package.json", "jest", "jest || true"),
        (package(all="npm run unit", unit="jest"), "package.json", "run unit", "run unit || true"),
        (
            package(test="node tools/go.js") | {"tools/go.js": "process.exit(spawnSync('jest').status)\n"},
            "tools/go.js", ".status", ".status && 0",
        ),
        (
            ci("python -m tools.go") | {"tools/go.py": "import subprocess\nsubprocess.check_call(['pytest'])\n"},
            "tools/go.py", "check_call", "call",
        ),
    ],
)  # fmt: skip
def test_a_swallowed_failure_needs_sign_off(base, path, old, new):
    assert edited(base, path, old, new) == [("ci", path)]


@pytest.mark.parametrize(
    ("base", "path", "old", "new"),
    [
        (ci("./ship.sh") | {"ship.sh": "$SSH host restart\n"}, "ship.sh", "restart", "restart || true"),
        (ci("./deps.sh && pytest") | {"deps.sh": "pip install pytest\n"}, "deps.sh", "pytest", "pytest six"),
        (ci("make docs") | {"Makefile": "unit:\n\tpytest\ndocs:\n\tmkdocs\n"}, WORKFLOW, "docs", "docs -s"),
        ({"Makefile": "R = pytest\nCC = gcc\nall:\n\t$(CC) a.c\n"}, "Makefile", "a.c", "b.c"),
        (package(unit="jest", build="tsc"), "package.json", "tsc", "tsc -b"),
        ({"entry.sh": 'exec "$@"\n'}, "entry.sh", "exec", "umask 077; exec"),
        ({"plugin.py": "import subprocess\nsubprocess.check_call(['pytest'])\n"}, "plugin.py", "check_", ""),
        ({"a.sh": "./b.sh\n", "b.sh": "X=$X\n./a.sh $X\n"}, "a.sh", "b.sh", "b.sh -v"),
    ],
)
def test_a_job_that_reaches_no_runner_is_free(base, path, old, new):
    assert edited(base, path, old, new) == []
