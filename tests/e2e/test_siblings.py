"""Projects of one repository that depend on each other, and workspaces that lose a member."""

import json
import os
import re
import shutil
import subprocess
import sys
import time

import pytest
from projects import ONCE, only
from support import found, need, reason, scan, write

from greenproof.ecosystems.java.projects import JavaProjects
from greenproof.ecosystems.javascript.packages import Packages
from greenproof.ecosystems.javascript.runner import Node
from greenproof.ecosystems.python import packages
from greenproof.ecosystems.runner import Job
from greenproof.ecosystems.workspace import Setting, Workspace
from greenproof.edits.projects import affected_projects
from greenproof.edits.view import ChangeView
from greenproof.model.change import Blob, Change
from greenproof.model.policy import Config, Policy
from greenproof.system import sandbox, scratch


def tree(files):
    return {path: Blob.of(text.encode()) for path, text in files.items()}


def ran(record):
    return sorted({run.project for run in record.runs})


def python_project(name, source, test):
    return {
        f"{name}/pyproject.toml": f'[project]\nname = "{name}"\n',
        f"{name}/src/{name}/__init__.py": source,
        f"{name}/tests/test_{name}.py": f"import {name}\ndef test_it():\n    assert {test}\n",
    }


def test_python_project_runs_against_the_changed_sibling_and_not_its_installed_copy(
    repo, tmp_path, monkeypatch
):
    base = {
        **python_project("core", "RATE = 5\n", "core.RATE"),
        "middle/setup.cfg": "[metadata]\nname = middle\n",
        "middle/middle.py": "from core import RATE\n",
        **python_project("shop", "from middle import RATE\n", "shop.RATE == 5"),
        **python_project("apart", "", "apart"),
    }
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "env"], check=True)
    site = next((tmp_path / "env").glob("lib/*/site-packages"))
    with_pytest = next(repo.python.parents[1].glob("lib/*/site-packages"))
    write(
        site,
        {"core/__init__.py": "RATE = 5", "middle.py": base["middle/middle.py"], "a.pth": str(with_pytest)},
    )
    record = repo.change(base, {"core/src/core/__init__.py": "RATE = 6\n"}).check(python=tmp_path / "env")
    assert (record.verdict, ran(record)) == ("fail", ["core", "shop"]), reason(record)


def test_python_projects_are_linked_by_namespace_or_requirement_but_not_by_a_name_that_both_have():
    files = {
        "a/pyproject.toml": '[project]\nname = "Acme_A"\n',
        "a/acme/a/__init__.py": "",
        "a/utils.py": "",
        "b/setup.py": "",
        "b/acme/b.py": "from acme import (\n    a,\n)\n",
        "c/requirements.txt": "acme-a>=1\n",
        "d/setup.py": "",
        "d/utils.py": "",
        "d/main.py": "import os, utils\n",
    }
    assert packages.graph(tree(files), lambda path: False) == {
        "a": {"a"},
        "b": {"a"},
        "c": {"a"},
        "d": set(),
    }


def go_module(name, source, test, settings=""):
    return {
        f"{name}/go.mod": f"module example.com/{name}\n\ngo 1.20\n{settings}",
        f"{name}/code.go": f"package {name}\n{source}\n",
        f"{name}/code_test.go": f'package {name}\nimport "testing"\nfunc TestIt(t *testing.T) {{ if !({test}) {{ t.Fatal("wrong") }} }}\n',
    }


def go_modules(settings=""):
    return {
        **go_module("core", "const Rate = 5", "Rate > 0"),
        **go_module("shop", 'import "example.com/core"\nconst Rate = core.Rate', "Rate == 5", settings),
        **go_module("apart", "const Rate = 1", "Rate == 1"),
    }


GO_WORK = {"go.work": "go 1.20\nuse (\n  ./core // first\n  ./apart\n)\nuse ./shop\n"}
GO_REPLACE = "require example.com/core v0.0.0\nreplace example.com/core => ../core\n"


@pytest.mark.slow
@only("go")
@pytest.mark.parametrize("base", [go_modules() | GO_WORK, go_modules(GO_REPLACE)], ids=["work", "replace"])
def test_go_module_that_uses_the_changed_one_runs(repo, project, base):
    record = repo.change(base, {"core/code.go": "package core\nconst Rate = 6\n"}).check()
    assert (record.verdict, ran(record)) == ("fail", ["core", "shop"]), reason(record)


def node_package(name, source, expected, **settings):
    test = f"require('node:test')('it', () => {{ require('node:assert').ok(require('../index.js').rate {expected}) }})"
    package = {"name": f"@s/{name}", "scripts": {"test": "node --test"}} | settings
    return {
        f"packages/{name}/package.json": json.dumps(package),
        f"packages/{name}/index.js": source,
        f"packages/{name}/test/it.test.js": test,
    }


def node_packages(version, **core):
    return {
        **ONCE,
        ".gitignore": "node_modules\ndist\n",
        **node_package("core", "exports.rate = 5", "> 0", **core),
        "packages/middle/package.json": json.dumps(
            {"name": "@s/middle", "dependencies": {"@s/core": version}}
        ),
        "packages/middle/index.js": "module.exports = require('@s/core')",
        **node_package(
            "shop", "module.exports = require('@s/middle')", "=== 5", dependencies={"@s/middle": "*"}
        ),
        **node_package("apart", "exports.rate = 1", "=== 1"),
    }


NPM = {"package.json": '{"workspaces": ["packages/*"]}'}
YARN = {"package.json": '{"workspaces": {"packages": ["packages/**"]}}'}
PNPM = {"pnpm-workspace.yaml": "packages:\n  - 'packages/*'\n"}
BUILT = {
    "main": "dist/index.js",
    "scripts": {"test": "node --test", "build": "mkdir -p dist && cp index.js dist"},
}


@pytest.mark.slow
@pytest.mark.parametrize(
    "base",
    [
        node_packages("^1") | NPM,
        node_packages("file:../core") | YARN,
        node_packages("workspace:*", **BUILT) | PNPM,
    ],
    ids=["npm", "yarn-copy", "pnpm-built"],
)
def test_package_runs_against_the_changed_sibling(repo, base):
    need(shutil.which("npm"), "npm")
    repo.change(base, {"packages/core/index.js": "exports.rate = 6"})
    if "file:" in base["packages/middle/package.json"]:
        repo.write({"node_modules/@s/core/index.js": "exports.rate = 5"})
    record = repo.check()
    assert (record.verdict, ran(record)) == ("fail", ["packages/core", "packages/shop"]), reason(record)


def built_workspace(build):
    """`shop` uses `core`, which is entered through its build, and `middle`, which is not."""
    core = {"exports": "./dist/index.js", "scripts": {"test": "node --test", "build": build}}
    return node_packages("workspace:*", **core) | PNPM


NEW_SHOP_TEST = {
    "packages/shop/index.js": "module.exports = require('@s/middle') // the rates",
    "packages/shop/test/new.test.js": node_package("shop", "", "> 1")["packages/shop/test/it.test.js"],
}


@pytest.mark.slow
@pytest.mark.parametrize(("age", "verdict"), [(0, "pass"), (3600, "inconclusive")], ids=["fresh", "stale"])
def test_users_build_of_an_untouched_sibling_is_reused_if_it_is_up_to_date(repo, age, verdict):
    need(shutil.which("npm"), "npm")
    repo.change(built_workspace("echo 'error: no compiler here'; false"), NEW_SHOP_TEST)
    repo.write({"packages/core/dist/index.js": "exports.rate = 5"})
    os.utime(repo.root / "packages/core/dist/index.js", (time.time() - age,) * 2)
    record = repo.check()
    assert record.verdict == verdict, reason(record)
    assert ("builds here on neither side: error: no compiler here" in str(reason(record))) == bool(age)


@pytest.mark.slow
def test_users_build_does_not_stand_in_for_a_changed_sibling(repo):
    need(shutil.which("npm"), "npm")
    repo.change(built_workspace(BUILT["scripts"]["build"]), {"packages/core/index.js": "exports.rate = 6"})
    repo.write({"packages/core/dist/index.js": "exports.rate = 5"})
    assert repo.check().verdict == "fail"


@pytest.mark.slow
def test_change_that_breaks_a_siblings_build_fails(repo):
    need(shutil.which("npm"), "npm")
    base = built_workspace("sh build.sh") | {"packages/core/build.sh": BUILT["scripts"]["build"]}
    record = repo.change(base, {"packages/core/build.sh": "false"}).check()
    assert record.verdict == "fail", reason(record)


@pytest.mark.slow
def test_sibling_is_built_once_for_each_content():
    """Each build writes another stamp. The test fails with that stamp as its message."""
    need(shutil.which("npm"), "npm")
    stamping = "mkdir dist && echo \"exports.rate = '$(od -An -N8 -tx8 /dev/urandom)'\" > dist/index.js"
    quoting = "require('node:test')('it', () => { throw new Error(require('../index.js').rate) })"
    change = Change(
        "files", *[tree(built_workspace(stamping) | {"packages/shop/test/it.test.js": quoting})] * 3
    )
    stamps = set()
    with scratch.temporary() as folder:
        setting = Setting(
            "packages/shop", None, Config(), sandbox.choose("auto"), build_store=folder / "builds"
        )
        for name in ("one", "other"):
            workspace = Workspace(setting, folder / name)
            with workspace.prepared(change.head):
                run = Node(change).run(workspace, Job())
            stamps.update(result.message for result in run.results.values())
    assert len(stamps) == 1
    assert re.fullmatch(r"Error: [0-9a-f]{16}", stamps.pop())


def test_package_outside_the_workspace_uses_the_published_copy():
    files = (
        node_packages("*")
        | NPM
        | {"example/package.json": '{"dependencies": {"@s/core": "1", "../x": "file:.."}}'}
    )
    assert Packages(tree(files)).graph()["example"] == set()


def test_member_that_only_imports_a_sibling_depends_on_it():
    files = (
        node_packages("*")
        | NPM
        | {"packages/apart/a.ts": "import { rate } from '@s/core/rates'", "tsconfig.json": ""}
    )
    assert Packages(tree(files)).graph()["packages/apart"] == {"packages/core", "tsconfig.json"}


def crate(name, source, test, dependencies=""):
    return {
        f"{name}/Cargo.toml": f'[package]\nname = "{name}"\nversion = "0.1.0"\nedition = "2021"\n[dependencies]\n{dependencies}',
        f"{name}/src/lib.rs": f"{source}\n#[cfg(test)]\nmod tests {{\n#[test]\nfn it() {{ assert!(super::RATE {test}); }}\n}}\n",
    }


def crates(rate=5):
    user = crate("shop", "pub use rates::RATE;", "== 5", 'rates = { path = "../rates" }')
    return crate("rates", f"pub const RATE: u32 = {rate};", "> 0") | user


@pytest.mark.slow
@only("cargo")
@pytest.mark.parametrize(
    "top", [{}, {"Cargo.toml": '[workspace]\nmembers = ["rates"]\nexclude = ["shop"]\n'}]
)
def test_crate_that_depends_on_the_changed_one_by_path_runs(repo, project, top):
    record = repo.change(crates() | top, crates(6)).check()
    assert (record.verdict, "shop" in ran(record)) == ("fail", True), reason(record)


def test_gradle_build_depends_on_those_that_it_includes():
    files = {
        "app/settings.gradle.kts": 'includeBuild("../lib")',
        "lib/settings.gradle": "includeBuild 'logic'",
    }
    gradle = JavaProjects.toolchain_at("app", tree(files))
    assert gradle.graph(tree(files)) == {"app": {"lib"}, "lib": {"lib/logic"}}


CARGO = {"Cargo.toml": '[workspace]\nmembers = ["rates", "shop"]\n'}
LOSSES = {
    "go.work": (go_modules() | GO_WORK, {"go.work": "go 1.20\nuse (\n./core\n// ./shop\n./apart\n)\n"}),
    "go.mod": (go_modules(), {"shop/go.mod": None}),
    "npm": (node_packages("*") | NPM, {"package.json": '{"workspaces": ["packages/*e", "packages/apart"]}'}),
    "pnpm": (node_packages("*") | PNPM, {"pnpm-workspace.yaml": "packages: ['packages/*', '!**/shop']"}),
    "script": (node_packages("*") | NPM, {"packages/shop/package.json": '{"name": "@s/shop"}'}),
    "cargo": (crates() | CARGO, {"Cargo.toml": '[workspace]\nmembers = ["rates"]\n'}),
}


@pytest.mark.parametrize(("base", "head"), LOSSES.values(), ids=LOSSES)
def test_project_that_the_repository_no_longer_runs_needs_a_person(base, head):
    record = scan(base, head)
    (lost,) = (item for item in record.protected if item.kind == "deletion")
    assert record.verdict == "review"
    assert "shop is no longer" in lost.summary


@pytest.mark.parametrize(
    ("base", "head"),
    [
        (go_modules() | GO_WORK, {"go.work": "go 1.21\nuse (\n./shop\n./core\n./apart\n)\n"}),
        (node_packages("*") | NPM, {"package.json": "{}", **PNPM}),
        (node_packages("*") | PNPM, {"pnpm-workspace.yaml": "packages: ['packages/*', '!**/middle']"}),
        (crates() | CARGO, {"Cargo.toml": '[workspace]\nmembers = ["shop"]\n'}),
    ],
    ids=["reordered", "other-manager", "no-tests", "member-by-path"],
)
def test_new_list_that_loses_no_test_is_quiet(base, head):
    record = scan(base, head)
    assert (record.protected, found(record)) == ([], [])


@pytest.mark.slow
@only("go")
@pytest.mark.parametrize(
    "deleted", [{}, dict.fromkeys(go_module("shop", "", ""))], ids=["dropped", "deleted"]
)
def test_runs_do_not_clear_the_loss_of_a_module(repo, project, deleted):
    base, head = LOSSES["go.work"]
    record = repo.change(base, head | deleted).check()
    assert record.verdict == "review", reason(record)


READS_RATE = {
    "pytest.ini": "",
    "test_other.py": "def test_other():\n    pass\n",
    "go.mod": "module example.com/shop\n\ngo 1.20\n",
    "shop_test.go": 'package shop\nvar rate, rates = "data/rate.txt", "rates.txt"\n',
    "web/package.json": '{"scripts": {"test": "node --test"}}',
    "web/test/a.test.js": "require('../../data/colours.json')",
    "tool/setup.py": "",
    "tool/test_tool.py": "def test_it():\n    assert open('../data/words.txt') and open('../web/routes.js')",
    "tool/tool.py": "# the same as in web/theme.js\n",
    "jvm/settings.gradle": "",
    "jvm/src/test/kotlin/ATest.kt": "",
}


@pytest.mark.parametrize(
    ("path", "roots"),
    [
        ("data/rate.txt", [("", "go"), ("", "python")]),
        ("data/colours.json", [("", "python"), ("web", "javascript")]),
        ("data/words.txt", [("", "python"), ("tool", "python")]),
        ("data/unread.txt", [("", "python")]),
        ("web/routes.js", [("tool", "python"), ("web", "javascript")]),
        ("web/theme.js", [("web", "javascript")]),
        ("web/style.css", [("", "python"), ("web", "javascript")]),
        ("jvm/src/main/kotlin/A.kt", [("", "python"), ("jvm", "java")]),
    ],
)
def test_data_runs_the_nearest_project_and_those_that_name_it(path, roots):
    base, head = tree(READS_RATE | {path: "1"}), tree(READS_RATE | {path: "2"})
    view = ChangeView(Change("files", base, head, base), Policy())
    assert sorted(affected_projects(view, [path])) == roots


@pytest.mark.slow
@only("go")
def test_module_with_no_tests_is_checked_by_those_that_use_it(repo, project):
    base = go_modules() | GO_WORK
    del base["core/code_test.go"]
    record = repo.change(base, {"core/code.go": "package core\nconst Rate = 2 + 3\n"}).check()
    assert (record.verdict, ran(record)) == ("pass", ["shop"]), reason(record)
    assert not any("no tests ran" in item.reason for item in record.not_checked)
