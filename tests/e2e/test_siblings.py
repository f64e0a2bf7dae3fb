"""Projects of one repository that depend on each other, and workspaces that lose a member."""

import json
import shutil
import subprocess
import sys

import pytest
from projects import ONCE, only
from support import found, need, reason, scan, write

from greenproof.ecosystems.java.projects import JavaProjects
from greenproof.ecosystems.javascript.packages import Packages
from greenproof.ecosystems.python import packages
from greenproof.edits.projects import affected_projects
from greenproof.edits.view import ChangeView
from greenproof.model.change import Blob, Change
from greenproof.model.policy import Policy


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
    "tool/test_tool.py": "open('../data/words.txt')",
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
