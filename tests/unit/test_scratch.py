import os
import shutil
import subprocess
import sys
import tempfile

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import write

from greenproof.model.change import Blob, Kind
from greenproof.system import scratch

TREES = st.sampled_from([("a", "b/c"), ("a/b", "b"), ("a/b/c", "a/d"), ()]).flatmap(
    lambda paths: st.fixed_dictionaries(dict.fromkeys(paths, st.sampled_from([b"1", b"2"])))
)


def held(root):
    return {
        path.relative_to(root).as_posix(): path.read_bytes() for path in root.rglob("*") if path.is_file()
    }


@given(st.lists(TREES, max_size=4))
def test_copy_holds_exactly_each_tree_whatever_a_run_left(trees):
    with scratch.temporary() as folder:
        copy = scratch.Copy(folder / "copy")
        for tree in trees:
            copy.sync({path: Blob.of(content) for path, content in tree.items()})
            assert held(copy.root) == tree
            (copy.root / "left").mkdir(mode=0o500)
            for path in list(tree)[:1]:
                (copy.root / path).write_bytes(b"tampered")
    assert not folder.exists()


def test_nothing_is_written_or_linked_outside(tmp_path):
    def link(target):
        return Blob.of(target.encode(), Kind.SYMLINK)

    root = tmp_path / "copy"
    tree = {
        "../escape": Blob.of(b""),
        ".git/hook": Blob.of(b""),
        "real": Blob.of(b"x"),
        "inner": link("real"),
    }
    scratch.Copy(root).sync({**tree, "out": link(str(tmp_path)), "here": link("."), "via": link("here/..")})
    assert sorted(path.name for path in root.iterdir()) == ["here", "inner", "real"]
    assert [path.name for path in tmp_path.iterdir()] == ["copy"]


def test_large_folder_is_removed_without_following_its_links(tmp_path):
    write(tmp_path, {"kept/file": "", **{f"build/{n % 3}/{n}.class": "" for n in range(300)}})
    (tmp_path / "build/link").symlink_to(tmp_path / "kept")
    scratch.remove(tmp_path / "build")
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["file", "kept"]


@pytest.mark.parametrize("folder", ["real", "linked", "chained"])
@pytest.mark.parametrize("whole", [True, False])
def test_edit_of_the_same_size_in_the_same_second_is_what_runs(tmp_path, folder, whole):
    def answer():
        os.utime(copy.root / "real/calc.py", (1, 1))
        argv = [sys.executable, "-Ec", "import calc; print(calc.ANSWER)"]
        return subprocess.check_output(argv, cwd=copy.root / folder, text=True).strip()

    copy = scratch.Copy(tmp_path / "copy")
    links = {
        "linked/calc.py": Blob.of(b"../real/calc.py", Kind.SYMLINK),
        "chained/calc.py": Blob.of(b"../linked/calc.py", Kind.SYMLINK),
    }
    copy.sync({**links, "real/calc.py": Blob.of(b"ANSWER = 1")})
    assert answer() == "1"
    if whole:
        copy.sync({**links, "real/calc.py": Blob.of(b"ANSWER = 2")})
    else:
        copy.put("real/calc.py", Blob.of(b"ANSWER = 2"))
    assert answer() == "2"


def test_bytecode_outside_the_copy_is_left_alone(tmp_path):
    write(tmp_path, {"outside/__pycache__/calc.cpython-311.pyc": "", "outside/calc.py": ""})
    copy = scratch.Copy(tmp_path / "copy")
    copy.sync({"calc.py": Blob.of(b"1"), "linked/calc.py": Blob.of(b"../calc.py", Kind.SYMLINK)})
    scratch.remove(copy.root / "linked")
    (copy.root / "linked").symlink_to(tmp_path / "outside")
    copy.put("calc.py", Blob.of(b"2"))
    assert (tmp_path / "outside/__pycache__/calc.cpython-311.pyc").exists()


def test_sweep_takes_only_the_folders_of_killed_runs(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    script = """if True:
        import os
        from greenproof.system import scratch
        with scratch.temporary() as folder:
            (folder / "locked").mkdir(mode=0)
            os._exit(0)
    """
    subprocess.run([sys.executable, "-c", script], check=True)
    (dead,) = tmp_path.glob("greenproof-*")
    shutil.copytree(dead, tmp_path / "elsewhere", ignore=shutil.ignore_patterns("locked"))
    (tmp_path / "greenproof-link").symlink_to("elsewhere")
    (tmp_path / "greenproof-reports").mkdir()
    with scratch.temporary() as live:
        scratch.sweep()
        assert live.is_dir()
    assert not dead.exists()
    assert not live.parent.exists()
    assert (tmp_path / "greenproof-reports").is_dir()
    assert len(list((tmp_path / "greenproof-link").iterdir())) == 2
