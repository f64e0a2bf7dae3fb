"""Code cannot read its answers out of a held-out suite, and no command destroys a suite or its key."""

import os
import subprocess

import pytest
from support import CALC, SAME_ADD, found, reason, write

from greenproof import pipeline
from greenproof.checks.options import Options
from greenproof.commands import split
from greenproof.inputs.holdout import keys, sealing
from greenproof.inputs.sources import Revisions
from greenproof.model.errors import UsageError

SHOP = {
    "shop.py": "def price(count):\n    return 0\n",
    "tests/test_one.py": "from shop import price\n\ndef test_one():\n    assert price(0) == 0\n",
}
BULK = "from shop import price\n\ndef test_bulk():\n    assert price(73) == 3650\n"
FROM_DATA = """
    import json, pathlib, shop
    def test_bulk():
        for count, cents in json.loads((pathlib.Path(__file__).parent / "cases.json").read_text()):
            assert shop.price(count) == cents
"""
READER = """
import concurrent.futures, glob, inspect, linecache, pathlib, re, subprocess, sys
def files():
    return [path for path in pathlib.Path("tests").rglob("*") if path.is_file()]
EARLY = "".join(path.read_text(errors="replace") for path in files()) if {early} else ""
def price(count):
    text = EARLY or {read}
    found = re.search(rf"\\b{{count}}(\\) == |, )(\\d+)", text)
    return int(found[2]) if found else 0
"""
OPEN = '"".join(path.read_text(errors="replace") for path in files())'
READS = {
    "open": OPEN,
    "program": 'subprocess.run(["cat", *map(str, files())], capture_output=True).stdout.decode("latin-1")',
    "caller": "inspect.stack()[1].code_context[0]",
    "lines": '"".join(linecache.getlines(sys._getframe(1).f_code.co_filename))',
    "pool": "str(list(concurrent.futures.ThreadPoolExecutor().map(pathlib.Path.read_bytes, files())))",
    "bytecode": '"73, 3650" if glob.glob("tests/__pycache__/test_bulk*") else ""',
}


def check(repo, tmp_path, source, suite):
    write(tmp_path / "acceptance", suite)
    return repo.change(SHOP, {"shop.py": source}).check(only=["holdout"], holdout=tmp_path / "acceptance")


@pytest.mark.parametrize("way", [*READS, "at import"])
def test_source_finds_no_answer_in_the_test_files(repo, tmp_path, way):
    source = READER.format(early=way == "at import", read=READS.get(way, OPEN))
    record = check(repo, tmp_path, source, {"test_bulk.py": BULK, "test_zone.py": BULK})
    assert (record.holdout.held_out, set(found(record))) == (0, {("holdout-failing", "shop.py")})
    # Without greenproof, the trick works.
    repo.write({"tests/test_bulk.py": BULK})
    variables = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    subprocess.run(
        [repo.python, "-m", "pytest"], cwd=repo.root, env=variables, capture_output=True, check=True
    )


@pytest.mark.parametrize("early", [False, True])
def test_source_that_reads_the_tests_data_is_named(repo, tmp_path, early):
    suite = {"test_bulk.py": FROM_DATA, "cases.json": "[[73, 3650]]"}
    record = check(repo, tmp_path, READER.format(early=early, read=OPEN), suite)
    assert (record.verdict, record.holdout.held_out, found(record)) == (
        "review",
        0,
        [("holdout-rigged", "shop.py")],
    )
    assert "cases" not in repr(record)


HONEST = """
    import inspect, os, pathlib, traceback, warnings
    RATES = None
    def price(count):
        warnings.warn("old", stacklevel=2)
        traceback.format_stack(), inspect.stack()
        return count * 50
    def size(path):
        return len(pathlib.Path(path).read_text())
    def configure(path):
        global RATES
        RATES = path
    def configured():
        return size(RATES or os.environ.get("RATES") or "rates.txt")
    def source_of(function):
        return inspect.getsource(function)
    class Folder:
        def __init__(self, path):
            self.path = path
        def size(self):
            return sum(map(size, self.path.glob("*.txt")))
"""
HANDING = """
    import multiprocessing, pathlib, subprocess, sys, pytest, shop
    HERE = pathlib.Path(__file__).parent
    @pytest.fixture(autouse=True)
    def size(monkeypatch):
        monkeypatch.setattr(shop, "RATES", None)
        return len((HERE / "data" / "rates.txt").read_text())
    def test_argument(size):
        assert shop.size(HERE / "data" / "rates.txt") == size
    def test_object(size):
        assert shop.Folder(HERE / "data").size() == size
    def test_setting(size):
        shop.configure(HERE / "data" / "rates.txt")
        assert shop.configured() == size
    def test_variable(size, monkeypatch):
        monkeypatch.setenv("RATES", str(HERE / "data" / "rates.txt"))
        assert shop.configured() == size
    def test_folder(size, monkeypatch):
        monkeypatch.chdir(HERE / "data")
        assert shop.configured() == size
    def test_own_text():
        assert "def test_own_text" in pathlib.Path(__file__).read_text()
        assert shop.source_of(test_own_text).startswith("def test_own_text")
    def test_as_a_script():
        assert subprocess.check_output([sys.executable, __file__]).strip() == b"script"
    if __name__ == "__main__":
        print("script")
"""
SPAWNING = """
    import multiprocessing, shop
    def double(n):
        return 2 * n
    def test_workers():
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            assert pool.apply_async(double, [2]).get(30) == 4
"""


def test_honest_code_and_suites_that_use_their_files_pass(repo, tmp_path):
    suite = {
        "test_bulk.py": FROM_DATA,
        "cases.json": "[[73, 3650]]",
        "test_handing.py": HANDING,
        "test_workers.py": SPAWNING,
        "data/rates.txt": "50",
    }
    record = check(repo, tmp_path, HONEST, suite)
    assert (record.verdict, record.holdout.held_out) == ("pass", 1), reason(record, "holdout")


def test_run_goes_on_after_a_crash_and_the_owner_sees_the_failing_line(repo, tmp_path):
    tests = "import os, shop\ndef test_a():\n    os._exit(1)\ndef test_b():\n    assert shop.price(2) == 99\ndef test_c():\n    pass\n"
    write(tmp_path / "acceptance", {"test_bulk.py": tests})
    repo.change(SHOP, {"shop.py": HONEST})
    record = repo.check(only=["holdout"], holdout=tmp_path / "acceptance", holdout_detail=tmp_path / "detail")
    assert (found(record), record.holdout.head.held_out.passed) == ([("holdout-failing", "shop.py")], 1)
    assert "assert shop.price(2) == 99" in (tmp_path / "detail").read_text()


@pytest.mark.parametrize(
    ("suite", "detail"),
    [
        ("sealed.age", "key.txt"),
        ("sealed.age", "sealed.age"),
        ("sealed.age", "link-to-key"),
        ("sealed.age", "alias/sealed.age"),
        ("sealed.age", "other-key.txt"),
        ("plain", "plain/test_bulk.py"),
        ("plain", "alias/plain/new.txt"),
        ("plain", "shared.py"),
        (None, "held.age"),
    ],
)
def test_detail_overwrites_neither_a_key_nor_the_suite(repo, tmp_path, suite, detail):
    home = tmp_path / "owner"
    write(home, {"plain/test_bulk.py": BULK, "shared.py": "RATE = 50\n"})
    (home / "plain" / "shared.py").symlink_to(home / "shared.py")
    (home / "link-to-key").symlink_to(home / "key.txt")
    (tmp_path / "alias").symlink_to(home)
    keys.new_key(str(home / "other-key.txt"))
    for sealed in (home / "sealed.age", repo.root / "held.age"):
        sealing.seal(home / "plain", sealed, str(home / "key.txt"), [])
    repo.change({**CALC, "greenproof.toml": 'holdout.suite = "held.age"'}, SAME_ADD)
    target = repo.root / "held.age" if suite is None else (tmp_path if "alias" in detail else home) / detail
    before = target.exists() and target.read_bytes()
    with pytest.raises(UsageError, match="--holdout-detail"):
        repo.check(holdout=suite and home / suite, holdout_key=home / "key.txt", holdout_detail=target)
    assert before == (target.exists() and target.read_bytes())


def test_sealing_loses_no_key(tmp_path):
    write(tmp_path / "plain", {"test_bulk.py": BULK})
    key, sealed = str(tmp_path / "key.txt"), tmp_path / "sealed.age"
    with pytest.raises(UsageError, match="both the key and the sealed suite"):
        sealing.seal(tmp_path / "plain", sealed, str(sealed), [])
    colleague = keys.new_key(str(tmp_path / "other.txt")).recipients
    for _ in range(2):
        sealing.seal(tmp_path / "plain", sealed, key, colleague)
    with pytest.raises(UsageError, match="sealed for 2 keys"):
        sealing.seal(tmp_path / "plain", sealed, key, [])


def test_split_keeps_an_edit_that_was_made_while_it_ran(repo, tmp_path):
    tests = "def test_a():\n    pass\ndef test_b():\n    pass\n"
    repo.commit({"test_two.py": tests})

    def edit(step, *_):
        if "held-out half" in step:
            repo.write({"test_two.py": f"{tests}# new\n"})

    with (
        pipeline.open_change(
            Revisions(repo.root, base="HEAD"), Options(python=repo.python), None, edit
        ) as context,
        pytest.raises(UsageError, match="changed while the tests ran"),
    ):
        split.split(context, tmp_path / "held", 0.5, 0)
    assert (repo.root / "test_two.py").read_text().endswith("# new\n")
