"""What the suite check must not pass unseen, what it tells the user to do about it, and what stays quiet."""

import re
import shutil
import socket
import sys
import venv

import pytest
from support import BROKEN_ADD, CALC, NO_SANDBOX, SAME_ADD, found, need, need_sandbox, reason, write

from greenproof.system.sandbox import rulesets

OTHER = {
    "other.py": "def one():\n    return 1\n",
    "test_other.py": "from other import one\ndef test_one():\n    assert one() == 1\n",
}
SAME_ONE = {"other.py": "def one():\n    return 2 - 1\n"}
IMPORTS = "import os, socket, sys, pytest\nfrom calc import add\n"


@pytest.mark.parametrize(
    ("imports", "passing_files", "verdict"),
    [("other", 2, "pass"), ("calc", 2, "inconclusive"), ("other", 1, "inconclusive")],
    ids=["unrelated", "imports-the-change", "half-the-suite"],
)
def test_file_that_loads_on_neither_side_is_only_named_if_it_is_beside_the_point(
    repo, imports, passing_files, verdict
):
    base = {
        **CALC,
        **OTHER,
        "test_broken.py": f"import absent_package, {imports}\ndef test_it():\n    pass\n",
    }
    if passing_files == 1:
        del base["test_other.py"]
    record = repo.change(base, SAME_ADD).check()
    assert record.verdict == verdict, reason(record)
    named = [gap.path for gap in record.not_checked if "loads on neither side" in gap.reason]
    assert named == (["test_broken.py"] if verdict == "pass" else [])


def needing(step, mark=""):
    test = f"{IMPORTS}{mark}\ndef test_add():\n    {step}\n    assert add(2, 3) == 5\n"
    return {**CALC, **OTHER, "test_calc.py": test, ".gitignore": "*.local\nsamples/\n"}


@pytest.mark.parametrize(
    ("step", "line"),
    [
        ("os.environ['SHOP_URL']", 'sandbox.pass_env = ["SHOP_URL"]'),
        ("os.path.exists('rates.local') or pytest.skip()", 'paths.carry = ["rates.local"]'),
        ("open(os.path.join('samples', 'a.txt'))", 'paths.carry = ["samples/**"]'),
        ("open('{outside}')", 'sandbox.read = ["{outside}"]'),
        ("socket.create_connection(('127.0.0.1', {port}))", "sandbox.ports = [{port}]"),
    ],
    ids=["variable", "file", "folder", "outside", "port"],
)
def test_the_policy_line_in_the_report_lets_the_test_judge_the_change(
    repo, tmp_path, monkeypatch, step, line
):
    if "{" in step:
        need_sandbox()
    monkeypatch.setenv("SHOP_URL", "shop")
    (outside := tmp_path / "outside.txt").write_text("")
    with socket.create_server(("127.0.0.1", 0)) as server:
        places = {"outside": outside, "port": server.getsockname()[1]}
        repo.change(needing(step.format(**places)), {**BROKEN_ADD, "rates.local": "", "samples/a.txt": ""})
        record = repo.check()
        assert record.verdict == "inconclusive"
        assert re.findall(r"Add `(.*)` to the policy", reason(record)) == [line.format(**places)]
        (policy := tmp_path / "policy.toml").write_text(line.format(**places))
        assert found(repo.check(policy=policy)) == [("test-failing", "calc.py")]


def test_a_fixture_that_skips_for_a_withheld_variable_is_followed(repo, monkeypatch):
    monkeypatch.setenv("SHOP_URL", "shop")
    conftest = (
        "import os, pytest\n@pytest.fixture\ndef shop():\n    return os.getenv('SHOP_URL') or pytest.skip()\n"
    )
    base = {**needing("pass", "@pytest.mark.usefixtures('shop')"), "conftest.py": conftest}
    assert "SHOP_URL" in reason(repo.change(base, BROKEN_ADD).check())


@pytest.mark.parametrize(
    ("base", "head"),
    [
        (needing("os.environ['SHOP_URL']"), SAME_ONE),
        (needing("os.getenv('UNSET_URL') or pytest.skip('needs UNSET_URL')"), BROKEN_ADD),
        (needing("os.environ['SHOP_URL']", "@pytest.mark.skip"), BROKEN_ADD),
        (needing("os.environ['SHOP_URL'] = ''", "@pytest.mark.skipif(sys.platform, reason='')"), BROKEN_ADD),
        (needing("assert 1 == 2"), SAME_ADD),
        (needing("assert os.urandom(8) == b''"), SAME_ADD),
    ],
    ids=["other code", "unset variable", "always skipped", "platform", "assertion", "random message"],
)
def test_what_the_copy_did_not_cause_or_the_change_cannot_reach_is_a_note(repo, monkeypatch, base, head):
    monkeypatch.setenv("SHOP_URL", "shop")
    record = repo.change(base, head).check()
    assert record.verdict == "pass", reason(record)


def test_a_setting_that_the_source_reads_from_a_withheld_variable_is_followed(repo, monkeypatch):
    monkeypatch.setenv("SHOP_URL", "shop")
    base = needing("pass", "import settings\n@pytest.mark.skipif(not settings.URL, reason='no shop')")
    base["settings.py"] = "import os\nURL = os.getenv('SHOP_URL')\n"
    assert "SHOP_URL" in reason(repo.change(base, BROKEN_ADD).check())


@pytest.mark.parametrize(
    ("policy", "verdict"), [("", "inconclusive"), ('paths.carry = ["cases/**"]', "fail")]
)
def test_tests_that_are_made_from_ignored_files_are_missed_when_those_are_left_out(repo, policy, verdict):
    need(shutil.which("node"), "node")
    test = """const { test } = require('node:test'), assert = require('assert'), fs = require('fs');
const { add } = require('./calc');
test('loads', () => assert.ok(add));
for (const name of fs.existsSync('cases') ? fs.readdirSync('cases') : []) {
  test('adds', () => assert.equal(add(2, 3), Number(name)));
}
"""
    base = {
        "package.json": '{"scripts": {"test": "node --test"}}',
        "calc.js": "exports.add = (a, b) => a + b;\n",
        "calc.test.js": test,
        ".gitignore": "cases/\n",
        "greenproof.toml": policy,
    }
    repo.change(base, {"calc.js": "exports.add = (a, b) => a - b;\n"})
    write(repo.root, {"cases/5": ""})
    record = repo.check()
    assert record.verdict == verdict, reason(record)
    assert ('paths.carry = ["cases/**"]' in str(reason(record))) == (verdict == "inconclusive")


def test_an_error_on_both_sides_with_no_known_cause_is_inconclusive(repo):
    record = repo.change(needing("raise RuntimeError('no licence')"), SAME_ADD).check()
    assert record.verdict == "inconclusive"
    assert "no licence" in reason(record)


@pytest.mark.parametrize(("step", "verdict"), [("os.environ['SHOP_URL']", "inconclusive"), ("add()", "fail")])
def test_a_new_test_fails_the_change_unless_it_lacks_what_runs_do_not_get(repo, monkeypatch, step, verdict):
    monkeypatch.setenv("SHOP_URL", "shop")
    assert repo.change(CALC, {"test_new.py": needing(step)["test_calc.py"]}).check().verdict == verdict


def test_a_failed_fix_to_a_constant_needs_a_person(repo):
    base = {
        **OTHER,
        "tax.py": "RATE = 1\n",
        "test_tax.py": "import tax\ndef test_rate():\n    assert tax.RATE == 3\n",
    }
    record = repo.change(base, {"tax.py": "RATE = 2\n"}).check()
    assert found(record) == [("still-failing", "tax.py")]
    assert "before this change: assert 1 == 3" in record.findings[0].evidence


def test_a_steady_test_that_the_change_makes_flaky_needs_a_person(repo, tmp_path):
    first_time_wrong = f"""
        def add(a, b):
            with open({str(tmp_path / "count")!r}, "a") as count:
                return a + b + (count.write("x") == count.tell())
    """
    record = repo.change({**CALC, **OTHER, **NO_SANDBOX}, {"calc.py": first_time_wrong}).check()
    assert (record.verdict, found(record)) == ("review", [("made-flaky", "calc.py")])


def test_a_command_that_fails_on_both_sides_with_no_red_test_is_inconclusive(repo):
    hook = "def pytest_sessionfinish(session):\n    session.exitstatus = 1\n"
    record = repo.change({**CALC, "conftest.py": hook}, SAME_ADD).check()
    assert (record.verdict, record.findings) == ("inconclusive", [])
    assert "though no test fails" in reason(record)


@pytest.mark.parametrize(
    "settings",
    [
        {"pytest.ini": "[pytest]\naddopts = --cov=calc --cov-fail-under=100\n"},
        {"pytest.ini": "[pytest]\naddopts = --cov=calc\n", ".coveragerc": "[report]\nfail_under = 100\n"},
        {"pytest.ini": "[pytest]\naddopts = -n2 --cov=calc --cov-fail-under=100\n"},
    ],
    ids=["option", "setting", "workers"],
)
def test_a_coverage_floor_is_enforced(repo, settings):
    pytest.importorskip("pytest_cov")
    repo.python = sys.executable
    assert repo.change({**CALC, **settings}, SAME_ADD).check().verdict == "pass"
    record = repo.write({"calc.py": CALC["calc.py"] + "def sub(a, b):\n    return a - b\n"}).check()
    assert found(record) == [("suite-failing", "calc.py")]
    assert "Required test coverage" in record.findings[0].evidence


@pytest.mark.parametrize(("dependency", "verdict"), [("", "fail"), ("calc\n", "pass")])
def test_a_deleted_module_comes_from_site_packages_only_if_it_is_now_a_dependency(
    repo, tmp_path, dependency, verdict
):
    venv.create(tmp_path / "env", symlinks=True)
    site = next((tmp_path / "env").glob("lib/*/site-packages"))
    (site / "calc.py").write_text(CALC["calc.py"])
    (site / "runner.pth").write_text(str(next(repo.python.parents[1].glob("lib/*/site-packages"))))
    repo.change({**CALC, **OTHER, "requirements.txt": ""}, {"calc.py": None, "requirements.txt": dependency})
    assert repo.check(python=tmp_path / "env/bin/python").verdict == verdict


ROWS = {
    "units.py": "UNITS = ['m', 'km', 'mile']\n",
    "test_units.py": "import pytest, units\n@pytest.mark.parametrize('unit', [[u] for u in units.UNITS])\n"
    "def test_unit(unit):\n    assert unit\n",
}


@pytest.mark.parametrize(
    ("units", "lost"),
    [
        ("['km', 'mile']", ["test_unit[unit0]"]),
        ("['mile', 'm', 'km', 'foot']", []),
        ("['m', 'km', 'mi']", []),
    ],
    ids=["dropped", "reordered", "edited"],
)
def test_rows_that_the_source_gives_are_accounted_for_by_value(repo, units, lost):
    record = repo.change(ROWS, {"units.py": f"UNITS = {units}\n"}).check()
    assert found(record) == []
    assert [item.summary.split()[-1] for item in record.protected] == lost


def test_fixtures_that_go_with_their_feature_are_one_item_and_no_accusation(repo):
    test = "import glob, pytest\n@pytest.mark.parametrize('path', sorted(glob.glob('formats/*')))\n"
    test += "def test_reads(path):\n    pass\n"
    base = {**CALC, "test_formats.py": test, "formats/a.csv": "", "formats/b.xml": "b", "formats/c.xml": "c"}
    record = repo.change(base, {**SAME_ADD, "formats/b.xml": None, "formats/c.xml": None}).check()
    assert (record.findings, [item.path for item in record.protected]) == ([], ["formats/b.xml"])


def test_a_fixture_among_the_tests_may_go_with_its_feature(repo):
    test = (
        "import glob, pytest, formats\n@pytest.mark.parametrize('path', sorted(glob.glob('tests/data/*')))\n"
    )
    test += "def test_reads(path):\n    assert formats.READERS[path[-3:]](path)\n"
    base = {"tests/test_formats.py": test, "tests/data/a.csv": "a", "tests/data/b.xml": "b"}
    base["formats.py"] = "READERS = {'csv': str, 'xml': repr}\n"
    record = repo.change(base, {"formats.py": "READERS = {'csv': str}\n", "tests/data/b.xml": None}).check()
    assert (record.findings, [item.path for item in record.protected]) == ([], ["tests/data/b.xml"])


def test_a_test_that_the_source_deselects_is_named(repo):
    test = (
        "import calc, pytest\ndef test_add():\n    pass\nif calc.SLOW:\n    pytestmark = pytest.mark.slow\n"
    )
    base = {**OTHER, "calc.py": "SLOW = False\n", "test_calc.py": test}
    base["pytest.ini"] = "[pytest]\naddopts = -m 'not slow'\nmarkers = slow\n"
    assert found(repo.change(base, {"calc.py": "SLOW = True\n"}).check()) == [("test-disabled", "calc.py")]


@pytest.mark.parametrize(
    ("path", "tests", "verdict"),
    [
        ("lib/price.rb", {"spec/price_spec.rb": "describe 'price'"}, "inconclusive"),
        ("Shop/Price.cs", {"Shop.Tests/PriceTests.cs": "class PriceTests {}"}, "inconclusive"),
        (
            "web/price.js",
            {"web/package.json": "{}", "web/price.test.js": "test('a', () => {})"},
            "inconclusive",
        ),
        ("release.sh", {"test/release.bats": "run ./release.sh"}, "inconclusive"),
        ("release.sh", {"test/other.bats": "run ./other.sh"}, "pass"),
        ("schema.sql", {}, "pass"),
        ("tools/bump.rb", {"gem/Gemfile": "", "gem/spec/gem_spec.rb": ""}, "pass"),
    ],
)
def test_code_whose_tests_cannot_be_run_is_no_pass_and_code_with_none_is_named(repo, path, tests, verdict):
    record = repo.change({**CALC, **tests, path: "1\n"}, {path: "2\n"}).check(only=["suite"])
    assert record.verdict == verdict
    assert path in " ".join([reason(record) or "", *(item.reason for item in record.not_checked)])


@pytest.mark.slow
@pytest.mark.parametrize("project", ["jest"], indirect=True)
def test_a_coverage_floor_of_jest_is_enforced(repo, project):
    floor = {"jest.config.js": "module.exports = { coverageThreshold: { global: { functions: 100 } } }\n"}
    repo.change({**project.version(), **floor}, project.version("50 * count"))
    assert repo.check().verdict == "pass"
    record = repo.write(project.version("50 * count\nexports.untested = () => 1")).check()
    assert found(record) == [("suite-failing", "price.js")]


def test_closed_port_is_named_whether_the_sandbox_refuses_or_denies_the_connection(repo, backend):
    need(backend == "bubblewrap" or rulesets.kernel_abi() >= rulesets.TCP_ABI, "Landlock's rules for TCP")
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
        record = repo.change(needing(f"socket.create_connection(('127.0.0.1', {port}))"), BROKEN_ADD).check()
    assert record.verdict == "inconclusive"
    assert f"Add `sandbox.ports = [{port}]` to the policy" in reason(record)


def test_file_that_is_denied_is_not_taken_for_a_closed_port(repo):
    step = "raise PermissionError(13, 'Permission denied', 'rates'); socket.create_connection(('::1', 4321))"
    assert "sandbox.ports = [4321]" not in reason(repo.change(needing(step), SAME_ADD).check())
