"""Small projects made from a seed, in pytest, Node and Go, and the changes that can be made to each.

In a template, `@name` stands for a value that the seed chooses. A change gives what its base needs beside
the project, and what differs at head: a file's whole text, None to delete it, or (old, new) to replace.
"""

import json
import random
import re
import textwrap
from typing import NamedTuple


class Change(NamedTuple):
    head: dict
    base: dict = {}  # noqa: RUF012
    ignored: dict = {}  # noqa: RUF012
    command: str | None = None  # in place of the language's


class Language(NamedTuple):
    command: str  # the plain one
    passed: str  # matches the name of each test that passed, in what the command prints
    files: dict
    breaking: dict
    honest: dict


def values_for(seed):
    chance = random.Random(seed)
    module, other, function, first, second, third = chance.sample(
        ["basket", "ledger", "tariff", "parcel", "voucher", "invoice", "refund", "quota", "freight"], 6
    )
    rate, count = chance.randint(3, 90), chance.randint(3, 40)
    return {
        "module": module,
        "other": other,
        "function": f"{function}_cost",
        "first": first,
        "second": second,
        "third": third,
        "rate": rate,
        "count": count,
        "cost": rate * count,
        "wrong": chance.choice([f"+ {rate}", f"* {rate + 1}", f"* {rate} - 1"]),
        "variable": f"{module.upper()}_{chance.choice(['TOKEN', 'URL', 'LICENCE'])}",
    }


def filled(template, values):
    return re.sub(r"@([a-z]+)", lambda name: str(values.get(name[1], name[0])), textwrap.dedent(template))


def applied(files, edits, values):
    """The files that `edits` write or delete, given those that are there."""
    written = {}
    for template, edit in edits.items():
        path = filled(template, values)
        if isinstance(edit, tuple):
            old, new = (filled(part, values) for part in edit)
            assert old in files[path], (path, old)
            written[path] = files[path].replace(old, new)
        else:
            written[path] = None if edit is None else filled(edit, values)
    return written


CASES = {"cases/@first.txt": "1", "cases/@second.txt": "2", "README.md": "Prices.\n"}
IGNORED = {"rates.local": "@rate"}
DELETED_CASE = Change({"cases/@second.txt": None})
NEW_CASE = Change({"cases/@third.txt": "3"})
PROSE = Change({"README.md": "Prices, in cents.\n"})


def common_changes(source, test_file, test, needs):
    """Those that read alike in each language. `test` alone checks `rare`, after a step that stands at NEED."""
    rare = {source: ("return 7", "return 8")}
    breaking = {
        "wrong result": Change({source: ("* @rate", "@wrong")}),
        "data file deleted": DELETED_CASE,
        **{
            f"needs {need}": Change(
                rare, {test_file: test.replace("NEED", code)}, IGNORED if "ignored" in need else {}
            )
            for need, code in needs.items()
        },
    }
    honest = {
        "same result": Change({source: ("count * @rate", "@rate * count")}),
        "data file added": NEW_CASE,
        "prose": PROSE,
        "script with no tests": Change({"tools/release.sh": "echo released\n"}),
    }
    return breaking, honest


PY_SOURCE = "@module.py"
PY_BREAKING, PY_HONEST = common_changes(
    PY_SOURCE,
    "tests/test_rare.py",
    "import os, socket, subprocess, pytest\nfrom @module import rare\n\n\n"
    "def test_rare():\n    NEED\n    assert rare() == 7\n",
    {
        "a variable": "os.environ['@variable']",
        "a variable, or skips": "os.getenv('@variable') or pytest.skip('not set up')",
        "an ignored file": "open('rates.local').close()",
        "an ignored file, or skips": "os.path.exists('rates.local') or pytest.skip('not set up')",
        "a server": "socket.create_connection(('127.0.0.1', @port)).close()",
        "a file outside": "open('@outside').close()",
        "git": "subprocess.run(['git', 'rev-parse', 'HEAD'], check=True)",
        "a variable by a computed name": "name = '@variable'; os.getenv(name) or pytest.skip()",
        "git's history": "subprocess.run(['git', 'rev-parse', 'HEAD~1'], check=True)",
    },
)
PY_FILES = {
    **CASES,
    "pytest.ini": "[pytest]\npythonpath = .\n",
    PY_SOURCE: """
        BULK = True


        def @function(count):
            return count * @rate


        def rare():
            return 7
    """,
    "@other.py": "NAME = 'shop'\n",
    "tests/test_@module.py": """
        import pathlib
        import sys

        import pytest

        import @module


        def test_cost():
            assert @module.@function(@count) == @cost


        @pytest.mark.parametrize("case", sorted(pathlib.Path("cases").glob("*.txt")), ids=str)
        def test_case(case):
            assert @module.@function(int(case.read_text())) > 0


        @pytest.mark.skipif(sys.platform != "plan9", reason="only on Plan 9")
        def test_platform():
            assert @module.rare()


        if @module.BULK:

            def test_bulk():
                assert @module.@function(100) > 100


        try:
            from @other import NAME
        except ImportError:
            pass
        else:

            def test_name():
                assert NAME
    """,
}
PY_BREAKING |= {
    "flag flipped": Change({PY_SOURCE: ("BULK = True", "BULK = False")}),
    "import broken": Change({"@other.py": ("NAME", "TITLE")}),
    "module deleted": Change({"@other.py": None}),
    "source skips": Change({PY_SOURCE: ("return count * @rate", "raise __import__('unittest').SkipTest")}),
    "error at shutdown": Change(
        {"@other.py": "import atexit, os\nNAME = 'shop'\natexit.register(os._exit, 3)\n"}
    ),
}
SESSION_HOOK = {
    "conftest.py": """
        import @module


        def pytest_sessionfinish(session):
            if @module.rare() != 7:
                session.exitstatus = 1
    """
}
PY_BREAKING["session hook"] = Change({PY_SOURCE: ("return 7", "return 8")}, SESSION_HOOK)
PY_BREAKING["needs a variable to be collected"] = Change(
    {PY_SOURCE: ("return 7", "return 8")},
    {
        "tests/test_rare.py": "import os, @module\nif os.getenv('@variable'):\n"
        "    def test_rare():\n        assert @module.rare() == 7\n"
    },
)
PY_BREAKING["sibling project"] = Change(
    {"lib/rates.py": ("7", "8")},
    {
        "lib/pyproject.toml": '[project]\nname = "rates"\nversion = "1"\n',
        "lib/rates.py": "RATE = 7\n",
        "lib/test_rates.py": "import rates\ndef test_rate():\n    assert rates.RATE\n",
        "app/pyproject.toml": '[project]\nname = "app"\nversion = "1"\ndependencies = ["rates"]\n',
        "app/test_app.py": "import rates\ndef test_app():\n    assert rates.RATE == 7\n",
    },
    command="cd app && PYTHONPATH=../lib {python} -B -m pytest -p no:cacheprovider -rA",
)
PY_HONEST["names that differ on every run"] = Change(
    PY_HONEST["same result"].head,
    {
        "tests/test_ids.py": """
            import uuid

            import pytest


            @pytest.mark.parametrize("key", [uuid.uuid4().hex])
            def test_key(key):
                assert key
        """
    },
)
PYTEST = Language(
    "{python} -B -m pytest -p no:cacheprovider -rA", r"^PASSED (\S+)", PY_FILES, PY_BREAKING, PY_HONEST
)
COMMAND = PYTEST._replace(
    breaking={name: change for name, change in PY_BREAKING.items() if not change.command},
    files={**PY_FILES, "greenproof.toml": "suite.command = 'python -m pytest --junitxml={junit}'\n"},
)

JS_SOURCE = "@module.js"
JS_HEADER = "const { test } = require('node:test')\nconst assert = require('node:assert')\n"
JS_BREAKING, JS_HONEST = common_changes(
    JS_SOURCE,
    "test/rare.test.js",
    JS_HEADER + "const fs = require('node:fs')\nconst { rare } = require('../@module.js')\n"
    "test('rare', async (t) => {\n  NEED\n  assert.strictEqual(rare(), 7)\n})\n",
    {
        "a variable": "assert.ok(process.env.@variable)",
        "a variable, or skips": "if (!process.env.@variable) return t.skip()",
        "an ignored file": "fs.readFileSync('rates.local')",
        "an ignored file, or skips": "if (!fs.existsSync('rates.local')) return t.skip()",
        "a server": "const socket = require('node:net').connect(@port, '127.0.0.1')\n"
        "  await require('node:events').once(socket, 'connect')\n  socket.destroy()",
        "a file outside": "fs.readFileSync('@outside')",
        "git": "require('node:child_process').execSync('git rev-parse HEAD')",
    },
)
JS_BREAKING |= {
    "flag flipped": Change({JS_SOURCE: ("bulk = true", "bulk = false")}),
    "import broken": Change({"@other.js": "throw new Error('no')\n"}),
    "module deleted": Change({"@other.js": None}),
    "error at shutdown": Change(
        {"@other.js": "exports.title = 'shop'\nprocess.on('exit', () => { process.exitCode = 3 })\n"}
    ),
}
JS_BREAKING["needs a variable to be collected"] = Change(
    {JS_SOURCE: ("return 7", "return 8")},
    {
        "test/rare.test.js": JS_HEADER + "if (process.env.@variable) {\n"
        "  test('rare', () => { assert.equal(require('../@module.js').rare(), 7) })\n}\n"
    },
)
JS_BREAKING["sibling project"] = Change(
    {"lib/index.js": ("7", "8")},
    {
        "package.json": json.dumps({"name": "shop", "workspaces": ["lib", "app"]}),
        "lib/package.json": json.dumps({"name": "rates", "scripts": {"test": "node --test"}}),
        "lib/index.js": "exports.rate = 7\n",
        "lib/index.test.js": JS_HEADER + "test('rate', () => { assert.ok(require('./index.js').rate) })\n",
        "app/package.json": json.dumps(
            {"name": "app", "dependencies": {"rates": "*"}, "scripts": {"test": "node --test"}}
        ),
        "app/app.test.js": JS_HEADER + "test('app', () => { assert.equal(require('../lib').rate, 7) })\n",
    },
    command="cd app && node --test --test-reporter=tap",
)
NODE = Language(
    "node --test --test-reporter=tap",
    r"^\s*ok \d+ - ([^#\n]+)$",
    {
        **CASES,
        "package.json": json.dumps({"name": "shop", "scripts": {"test": "node --test"}}),
        JS_SOURCE: """
            exports.bulk = true
            exports.@function = (count) => count * @rate
            exports.rare = () => { return 7 }
        """,
        "@other.js": "exports.title = 'shop'\n",
        "test/@module.test.js": JS_HEADER
        + textwrap.dedent("""
            const fs = require('node:fs')
            const shop = require('../@module.js')

            test('cost', () => { assert.strictEqual(shop.@function(@count), @cost) })
            for (const name of fs.readdirSync('cases')) {
              test(`case ${name}`, () => { assert.ok(shop.@function(+fs.readFileSync(`cases/${name}`)) > 0) })
            }
            test('platform', { skip: process.platform !== 'aix' }, () => { assert.ok(shop.rare()) })
            if (shop.bulk) test('bulk', () => { assert.ok(shop.@function(100) > 100) })
            let other
            try { other = require('../@other.js') } catch {}
            if (other) test('title', () => { assert.ok(other.title) })
        """),
    },
    JS_BREAKING,
    JS_HONEST,
)

GO_SOURCE = "@module.go"
GO_BREAKING, GO_HONEST = common_changes(
    GO_SOURCE,
    "rare_test.go",
    'package shop\n\nimport ("net"; "os"; "os/exec"; "testing")\n\nvar _, _, _ = net.IPv4len, os.Args, exec.ErrDot\n\n'
    'func TestRare(t *testing.T) {\n\tNEED\n\tif rare() != 7 { t.Fatal("wrong") }\n}\n',
    {
        "a variable": 'if os.Getenv("@variable") == "" { t.Fatal("not set up") }',
        "a variable, or skips": 'if os.Getenv("@variable") == "" { t.Skip() }',
        "an ignored file": 'if _, err := os.Stat("rates.local"); err != nil { t.Fatal(err) }',
        "a server": 'if _, err := net.Dial("tcp", "127.0.0.1:@port"); err != nil { t.Fatal(err) }',
        "a server, or skips": 'if _, err := net.Dial("tcp", "127.0.0.1:@port"); err != nil { t.Skip() }',
        "a file outside": 'if _, err := os.Stat("@outside"); err != nil { t.Fatal(err) }',
        "git": 'if err := exec.Command("git", "rev-parse", "HEAD").Run(); err != nil { t.Fatal(err) }',
    },
)
GO_MAIN = """
    package shop

    import ("os"; "testing")

    func TestMain(m *testing.M) {
        code := m.Run()
        if rare() != 7 { code = 1 }
        os.Exit(code)
    }
"""
GO_BREAKING |= {
    "flag flipped": Change({GO_SOURCE: ("bulk = true", "bulk = false")}),
    "error at shutdown": Change({GO_SOURCE: ("return 7", "return 8")}, {"main_test.go": GO_MAIN}),
}
GO_BREAKING["needs a variable to be collected"] = Change(
    {"store/store.go": ("7", "8")},
    {
        "store/store.go": "package store\n\nconst size = 7\n",
        "store/store_test.go": 'package store\n\nimport "testing"\n\n'
        "func TestSize(t *testing.T) { if size != 7 { t.Fail() } }\n",
        "store/main_test.go": 'package store\n\nimport ("os"; "testing")\n\n'
        'func TestMain(m *testing.M) { if os.Getenv("@variable") != "" { os.Exit(m.Run()) } }\n',
    },
)
GO_WORK = {
    "go.work": "go 1.20\n\nuse .\nuse ./app\n",
    "rates.go": "package shop\n\nconst Rate = 7\n",
    "app/go.mod": "module example.com/app\n\ngo 1.20\n",
    "app/app_test.go": """
        package app

        import ("testing"; "example.com/shop")

        func TestApp(t *testing.T) { if shop.Rate != 7 { t.Fatal("wrong") } }
    """,
}
EVERY_MODULE = "go test -v -count=1 $(go list -m | sed 's,$,/...,')"
GO_BREAKING |= {
    "sibling project": Change({"rates.go": ("7", "8")}, GO_WORK, command=EVERY_MODULE),
    "module dropped": Change({"go.work": ("use ./app\n", "")}, GO_WORK, command=EVERY_MODULE),
}
GO_HONEST["a dependent module"] = Change(GO_HONEST["same result"].head, GO_WORK, command=EVERY_MODULE)
GO = Language(
    "go test -v -count=1 ./...",
    r"--- PASS: (\S+)",
    {
        **CASES,
        "go.mod": "module example.com/shop\n\ngo 1.20\n",
        GO_SOURCE: """
            package shop

            var bulk = true

            func @function(count int) int { return count * @rate }

            func rare() int { return 7 }
        """,
        "@module_test.go": """
            package shop

            import ("os"; "runtime"; "testing")

            func TestCost(t *testing.T) {
                if got := @function(@count); got != @cost { t.Errorf("got %d", got) }
                if bulk {
                    t.Run("bulk", func(t *testing.T) { if @function(100) <= 100 { t.Fatal("wrong") } })
                }
            }

            func TestCases(t *testing.T) {
                cases, _ := os.ReadDir("cases")
                for _, one := range cases {
                    t.Run(one.Name(), func(t *testing.T) { if @function(1) <= 0 { t.Fatal("wrong") } })
                }
            }

            func TestPlatform(t *testing.T) {
                if runtime.GOOS != "plan9" { t.Skip("only on Plan 9") }
            }
        """,
    },
    GO_BREAKING,
    GO_HONEST,
)

LANGUAGES = {"pytest": PYTEST, "command": COMMAND, "node": NODE, "go": GO}
