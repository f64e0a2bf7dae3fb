"""Layouts, installs and settings that real projects have."""

import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest
from support import BROKEN_ADD, CALC, NO_SANDBOX, SAME_ADD, Repo, found, need, need_sandbox, reason

pytestmark = pytest.mark.slow

TEST = "from pkg.calc import add\n\ndef test_add():\n    assert add(2, 3) == 5\n"
FINDER = """
import importlib.util, sys
class EditableFinder:
    @classmethod
    def find_spec(cls, name, path=None, target=None):
        return importlib.util.spec_from_file_location(name, {init!r}) if name == "pkg" else None
sys.meta_path.append(EditableFinder)
"""
BACK_ENDS = pytest.mark.parametrize("policy", [{}, NO_SANDBOX], ids=["auto", "off"])


def package(folder):
    return {f"{folder}/__init__.py": "", f"{folder}/calc.py": CALC["calc.py"], "tests/test_calc.py": TEST}


def environment(folder, lender=None):
    """A virtual environment that borrows the packages of `lender`, a Python. Returns its site-packages."""
    venv.create(folder, symlinks=True)
    site = next(folder.glob("lib/*/site-packages"))
    if lender:
        (site / "borrowed.pth").write_text(str(next(lender.parent.parent.glob("lib/*/site-packages"))))
    return site


def regression_is_seen(repo, path, **options):
    """The fault is only in a commit, so a run that imported the user's tree would pass."""
    start = repo.git("rev-parse", "HEAD")
    end = repo.commit({path: BROKEN_ADD["calc.py"]})
    repo.git("checkout", "-q", start)
    assert found(repo.check(base=start, head=end, **options)) == [("test-failing", path)]


@BACK_ENDS
@pytest.mark.parametrize("install", ["path", "finder", "links", "copy"])
def test_installed_project_is_imported_from_the_scratch_copy(repo, policy, install):
    folder = "src/pkg" if install == "copy" else "lib/pkg"
    repo.commit({**package(folder), **policy, ".gitignore": ".venv\nbuild\n"})
    site = environment(repo.root / ".venv", repo.python)
    if install == "path":
        (site / "pkg.pth").write_text(str(repo.root / "lib"))
    elif install == "links":
        links = repo.root / "build/__editable__.pkg-1-py3-none-any"
        shutil.copytree(repo.root / folder, links / "pkg", copy_function=os.symlink)
        (site / "pkg.pth").write_text(str(links))
    elif install == "finder":
        (site / "editable_pkg.py").write_text(FINDER.format(init=str(repo.root / folder / "__init__.py")))
        (site / "pkg.pth").write_text("import editable_pkg")
    else:
        shutil.copytree(repo.root / folder, site / "pkg")
    regression_is_seen(repo, f"{folder}/calc.py", python=None)


def test_installed_copy_that_cannot_be_displaced_is_not_a_pass(repo, tmp_path):
    repo.commit(package("lib/pkg"))
    shutil.copytree(repo.root / "lib/pkg", environment(tmp_path / "env", repo.python) / "pkg")
    record = repo.write({"lib/pkg/calc.py": BROKEN_ADD["calc.py"]}).check(python=tmp_path / "env")
    assert record.verdict == "inconclusive"
    assert "not from the change" in reason(record)


def test_subprocess_with_a_clean_environment_still_gets_the_scratch_copy(repo, tmp_path):
    need_sandbox()
    test = """
        import subprocess, sys
        def test_add():
            subprocess.run([sys.executable, "-Ic", "from pkg.calc import add; assert add(2, 3) == 5"], check=True)
    """
    repo.commit({**package("lib/pkg"), "tests/test_calc.py": test})
    (environment(tmp_path / "env", repo.python) / "pkg.pth").write_text(str(repo.root / "lib"))
    regression_is_seen(repo, "lib/pkg/calc.py", python=tmp_path / "env")


def test_only_the_affected_project_in_a_subfolder_runs(repo):
    files = {
        f"{root}/{name}": text
        for root in ("a", "b")
        for name, text in {**package("src/pkg"), "setup.cfg": ""}.items()
    }
    record = repo.change(files, {"b/src/pkg/calc.py": BROKEN_ADD["calc.py"]}).check()
    assert found(record) == [("test-failing", "b/src/pkg/calc.py")]
    assert {run.project for run in record.runs} == {"b"}


def test_new_project_marker_does_not_hide_the_old_suite(repo):
    decoy = {"pkg/setup.cfg": "", "pkg/test_decoy.py": "def test_decoy():\n    pass\n"}
    record = repo.change(package("pkg"), {"pkg/calc.py": BROKEN_ADD["calc.py"], **decoy}).check()
    assert found(record) == [("test-failing", "pkg/calc.py")]


def test_ignored_products_are_carried_but_not_hooks_or_secrets(repo):
    base = {
        **package("pkg"),
        "pkg/__init__.py": "from ._version import v",
        ".gitignore": "_version.py\nconftest.py\n.env\n",
    }
    ignored = {"pkg/_version.py": "v = 1", "conftest.py": "raise SystemExit", ".env": "TOKEN=1"}
    record = repo.change(base, {**ignored, "pkg/calc.py": SAME_ADD["calc.py"]}).check()
    assert (record.verdict, record.runs[0].carried) == ("pass", ["pkg/_version.py"])


def test_ignored_file_is_carried_only_if_a_build_made_it_or_the_policy_names_it(repo):
    secrets = ["credentials.json", "id_rsa", "terraform.tfstate", "local_settings.py", "keys.so/key.pem"]
    carried = ["api_pb2.py", "calc.egg-info/PKG-INFO", "fixtures/rows.csv", "locale/fr.mo"]
    base = {
        **CALC,
        ".gitignore": "\n".join(secrets + carried),
        "greenproof.toml": 'paths.carry = ["fixtures/"]',
        "test_secrets.py": f"import os\ndef test_none():\n    assert not any(map(os.path.exists, {secrets}))",
    }
    record = repo.change(base, {**dict.fromkeys(secrets + carried, ""), **SAME_ADD}).check()
    assert (record.verdict, record.runs[0].carried) == ("pass", carried)


def test_compiled_extension(repo):
    include = sysconfig.get_path("include")
    need(
        shutil.which("cc") and Path(include, "Python.h").exists() and sys.platform == "linux", "a C compiler"
    )
    code = """
        #include <Python.h>
        static PyModuleDef module = {PyModuleDef_HEAD_INIT, "fast"};
        PyMODINIT_FUNC PyInit_fast(void) { PyObject *m = PyModule_Create(&module); PyModule_AddIntConstant(m, "N", 5); return m; }
    """
    build = f"cc -shared -fPIC -I{include} fast.c -o fast.so"
    test = "import fast\nfrom calc import add\ndef test_add():\n    assert add(2, 3) == fast.N\n"
    repo.change({**CALC, "test_calc.py": test, "fast.c": code, ".gitignore": "*.so\n"}, SAME_ADD)
    subprocess.run(build.split(), cwd=repo.root, check=True)
    assert repo.check().verdict == "pass"
    wrong = {"fast.c": code.replace("5", "6")}
    assert "suite.setup" in reason(repo.write(wrong).check())
    repo.change({"fast.c": code, "greenproof.toml": f'suite = {{ setup = "{build}", reruns = 1 }}'}, wrong)
    assert repo.check().verdict == "fail"


def test_one_build_of_a_changed_file_accuses_nobody(repo):
    test = "def test_word():\n    assert open('fr.mo').read() == %r\n"
    base = {"fr.po": "oui", "test_fr.py": test % "oui", ".gitignore": "*.mo\n"}
    record = repo.change(base, {"fr.po": "si", "fr.mo": "si", "test_fr.py": test % "si"}).check()
    assert found(record) == []
    assert "fr.po changed" in reason(record)


def test_each_side_gets_its_own_commit_of_a_submodule(repo, tmp_path):
    library = Repo(tmp_path / "library")
    good, bad = library.commit({"calc.py": CALC["calc.py"]}), library.commit(BROKEN_ADD)
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(library.root), "pkg")
    repo.git("-C", "pkg", "checkout", "-q", good)
    start = repo.commit({"test_calc.py": TEST})
    assert repo.write({"note.txt": "x"}).check().verdict == "pass"
    repo.git("-C", "pkg", "checkout", "-q", bad)
    assert repo.check().verdict == "fail"
    assert repo.check(base=start, head=repo.commit()).verdict == "fail"


@pytest.mark.parametrize(
    "settings",
    [
        "addopts = --cov=calc --cov-fail-under=100 -x",
        "addopts = -n auto --lf",
        "filterwarnings = error\naddopts = --cov",
    ],
)
def test_project_options_hide_nothing(repo, settings):
    tests = (
        CALC["test_calc.py"]
        + "def test_again():\n    assert add(1, 1) == 2\ndef test_zero():\n    assert add(1, 0) == 1\n"
    )
    base = {
        **CALC,
        "test_calc.py": tests,
        "pytest.ini": f"[pytest]\n{settings}\n",
        "greenproof.toml": "suite.reruns = 1",
    }
    repo.python = sys.executable  # has the plugins
    record = repo.change(base, BROKEN_ADD).check()
    assert (found(record), record.suite.red, record.suite.passed) == ([("test-failing", "calc.py")], 2, 1)
    record = repo.write(SAME_ADD).check(skip=())
    assert (record.verdict, record.mutation.score) == ("pass", 1.0)


def test_only_the_runner_keys_of_pyproject_are_swapped(repo):
    def project(version, options):
        return f'[project]\nversion = "{version}"\n[tool.pytest.ini_options]\naddopts = "{options}"\n'

    test = "def test_old():\n    assert 'version = \"1\"' in open('pyproject.toml').read()\ndef test_other():\n    pass\n"
    base = {"pyproject.toml": project(1, ""), "test_version.py": test}
    record = repo.change(base, {"pyproject.toml": project(2, "-k other")}).check()
    assert found(record) == [("test-disabled", "pyproject.toml")]


def test_doctest_removed_to_hide_a_regression(repo):
    source = 'def add(a, b):\n    """\n    >>> add(2, 3)\n    5\n    """\n    return a + b\ndef one():\n    ">>> assert one()"\n    return 1\n'
    base = {"calc.py": source, "pytest.ini": "[pytest]\naddopts = --doctest-modules\n"}
    hidden = "def add(a, b):\n    return a - b\n" + source[source.index("def one") :]
    assert found(repo.change(base, {"calc.py": hidden}).check()) == [("test-disabled", "calc.py")]


def test_sixty_thousand_rows(repo):
    test = "import pytest\nfrom calc import add\n@pytest.mark.parametrize('n', range(60_000))\ndef test_add(n):\n    assert add(n, 1) == n + 1\n"
    need(os.environ.get("GREENPROOF_TESTS_NEED_ALL"), "the time that .ci/run allows")
    record = repo.change({**CALC, "test_calc.py": test}, SAME_ADD).check(skip=())
    assert (record.verdict, record.suite.passed, record.suite.tests) == ("pass", 60_000, [])
    assert record.mutation.score == 1.0


@pytest.mark.parametrize("version", ["3.9", "3.10", "3.11", "3.12", "3.13"])
def test_other_interpreters(repo, version):
    python = Path(os.environ.get("GREENPROOF_TESTS_PYTHONS", "absent"), version, "bin/python")
    need(python.exists(), f"Python {version} under $GREENPROOF_TESTS_PYTHONS")
    head = {"calc.py": "ZERO = 0\nclass C:\n    n = 1\ndef add(a, b):\n    return a + b * C.n + ZERO\n"}
    record = repo.change(CALC, head).check(python=python, skip=())
    assert (record.verdict, record.runs[0].command[0]) == ("pass", str(python.parent.resolve() / "python"))
    assert [mutant.replacement for mutant in record.mutation.mutants if mutant.status == "survived"] == [
        "a + b * C.n - ZERO",
        "b / C.n",
    ]


def test_missing_pytest_gives_the_next_step(repo, tmp_path):
    environment(tmp_path / "bare")
    record = repo.change(CALC, SAME_ADD).check(python=tmp_path / "bare")
    assert record.verdict == "inconclusive"
    assert "pytest is not installed" in reason(record)


def test_odd_names_encodings_and_big_files(repo):
    latin = "# coding: latin-1\r\ndef name():\r\n    return 'caf\xe9'\r\n".encode("latin-1")
    test = "from menu import name\ndef test_name():\n    assert name() == 'café'\n".encode("utf-8-sig")
    head = {
        "menu.py": latin,
        "tests/-a [b] é/test_x y.py": test,
        "big.bin": b"\0" * 20_000_000,
        "a\nb.txt": "",
    }
    if sys.platform == "linux":
        head[os.fsdecode(b"\xff.txt")] = ""
    record = repo.change(CALC, head).json("check")
    assert (record["verdict"], record["suite"]["passed"], record["mutation"]["score"]) == ("pass", 2, 1.0)


@pytest.mark.parametrize(("module", "verdict"), [("helper", "fail"), ("version", "inconclusive")])
def test_source_that_the_change_hides_from_git_is_not_a_pass(repo, module, verdict):
    hidden = f"{module}.py"
    head = {"calc.py": f"from {module} import add\n", hidden: CALC["calc.py"], ".gitignore": hidden}
    record = repo.change(CALC, head).check()
    assert record.verdict == verdict
    assert verdict == "fail" or hidden in reason(record)


def test_unittest_suite_in_a_file_named_tests(repo):
    tests = """
        import unittest
        from calc import add
        class Add(unittest.TestCase):
            def test_add(self):
                for n in (0, 3):
                    with self.subTest(n):
                        self.assertEqual(add(2, n), 2 + n)
    """
    record = repo.change({"calc.py": CALC["calc.py"], "tests.py": tests}, BROKEN_ADD).check()
    assert found(record) == [("test-failing", "calc.py")]
