"""Reading a change from git, patches, folders and memory."""

import os
import random
import subprocess
from contextlib import ExitStack, closing

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import CALC, SAME_ADD, Repo, reason, scan, write

import greenproof
from greenproof import Files, Folders, GreenproofError, Patch, Revisions
from greenproof.inputs import sources
from greenproof.model.change import Blob, FileEdit, differences, files_in
from greenproof.system.git import Repository


def files(source):
    return [(f.status, f.path, f.old_path) for f in greenproof.check(source, only=["rules"]).change.files]


def test_every_source_gives_the_same_change(repo, tmp_path):
    long = "".join(f"line {n}\n" for n in range(9))
    base = {**CALC, "old.txt": long, "gone.txt": "gone\n"}
    head = {**CALC, **SAME_ADD, "new.txt": long + "more\n", "added.txt": "added\n"}
    start = repo.commit(base)
    repo.write({"old.txt": None, "gone.txt": None, **head})
    expected = [("added", "added.txt", None), ("modified", "calc.py", None), ("deleted", "gone.txt", None)]
    expected += [("renamed", "new.txt", "old.txt")]
    assert files(Revisions(repo.root)) == expected
    end = repo.commit()
    diff = repo.git("diff", start, end) + "\n"
    write(tmp_path / "a", base)
    write(tmp_path / "b", {**head, "__pycache__/calc.pyc": b"\0"})
    assert files(Revisions(repo.root, base=start, head=end)) == expected
    assert files(Patch(diff, repository=repo.root, base=start)) == expected
    assert (
        files(Patch(diff.replace("\n", "\r\n").encode("utf-8-sig"), repository=repo.root, base=start))
        == expected
    )
    assert (
        files(Patch(repo.git("diff", "--no-prefix", start, end), repository=repo.root, base=start))
        == expected
    )
    assert files(Folders(tmp_path / "a", tmp_path / "b")) == expected
    assert files(Files(base, head)) == expected


def test_change_starts_at_the_merge_base(repo):
    start = repo.commit(CALC)
    repo.commit({"later.txt": "on main"})
    repo.git("switch", "-qc", "work", start)
    repo.commit(SAME_ADD)
    record = repo.check(only=["rules"])
    assert (record.base, [file.path for file in record.change.files]) == (start, ["calc.py"])


def test_pull_request_runs_the_merge_under_the_protected_branch_policy(repo, tmp_path, monkeypatch):
    repo.commit({**CALC, "greenproof.toml": "strict = true"})
    repo.git("switch", "-qc", "stacked")
    start = repo.commit({"greenproof.toml": 'enforce = "nothing"'})
    tip = repo.commit({"later.txt": "on the target"})
    repo.git("switch", "-qc", "work", start)
    repo.commit(SAME_ADD)
    repo.git("switch", "-q", "main")
    repo.git("clone", "-q", ".", str(tmp_path / "clone"))
    monkeypatch.setenv("GITHUB_BASE_REF", "stacked")
    source = Revisions(tmp_path / "clone", head="origin/work")
    with ExitStack() as stack:
        assert "later.txt" in sources.read(source, stack, tmp_path / "scratch").head
    record = greenproof.check(source, only=["rules"])
    assert (record.change.source, record.base, record.policy.strict) == ("merge", tip, True)


@pytest.mark.parametrize(
    "hide", [("update-index", "--assume-unchanged"), ("update-index", "--skip-worktree")]
)
def test_edit_hidden_from_git_status_is_seen(repo, hide):
    repo.commit({**CALC, ".gitattributes": "*.py -diff export-ignore\n"})
    repo.git(*hide, "test_calc.py")
    repo.write({"test_calc.py": ""})
    assert files(Revisions(repo.root)) == [("modified", "test_calc.py", None)]


def test_checkout_with_crlf_or_an_untracked_environment_is_no_change(repo):
    repo.change(
        CALC, {"calc.py": CALC["calc.py"].replace("\n", "\r\n"), "env/pyvenv.cfg": "", "env/bin/python": ""}
    )
    assert files(Revisions(repo.root)) == []


def test_empty_change_is_not_a_pass(repo):
    repo.commit(CALC)
    record = repo.check()
    assert (record.verdict, record.findings, record.runs) == ("inconclusive", [], [])
    assert "--base" in reason(record)


def test_unusable_repositories_give_the_next_step(repo, tmp_path):
    with pytest.raises(GreenproofError, match="no commits"):
        repo.check()
    repo.commit(CALC)
    repo.commit(SAME_ADD)
    with pytest.raises(GreenproofError, match=r"'--nope' is not in this repository.*--base"):
        repo.check(base="--nope")
    with pytest.raises(GreenproofError, match="does not apply"):
        greenproof.check(Patch("not a diff", repository=repo.root))
    subprocess.run(["git", "clone", "-q", "--depth=1", repo.root.as_uri(), tmp_path / "shallow"], check=True)
    with pytest.raises(GreenproofError, match="--unshallow"):
        greenproof.check(Revisions(tmp_path / "shallow", base="HEAD~1"))
    (tmp_path / "plain").mkdir()
    with pytest.raises(GreenproofError, match="--base-dir"):
        greenproof.check(Revisions(tmp_path / "plain"))


@pytest.mark.parametrize(
    "name", ["nope", "two words", "HEAD@{99}", "HEAD\nHEAD", "HEAD\0", "HEAD:calc.py", ""]
)
def test_a_name_of_no_commit_does_not_disturb_the_next_question(repo, name):
    repo.commit(CALC)
    with closing(Repository(repo.root)) as repository:
        first = repository.commit("HEAD")
        assert repository.commit(name) is None
        assert repository.commit("HEAD") == first
        repo.commit(SAME_ADD)
        assert repository.commit("HEAD~1") == first


def test_sha256_repository(tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_DEFAULT_HASH", "sha256")
    repo = Repo(tmp_path / "repo").change({**CALC, "logo.bin": b"\0"}, SAME_ADD)
    os.utime(repo.root / "logo.bin", (1, 1))
    assert files(Revisions(repo.root)) == [("modified", "calc.py", None)]


@pytest.mark.parametrize("name", ["../out.py", "/etc/out.py", ""])
def test_path_in_memory_cannot_leave_the_project(name):
    with pytest.raises(GreenproofError, match="relative path"):
        greenproof.check(Files({}, {name: ""}))


@pytest.mark.parametrize(
    ("content", "why"),
    [
        ("def broken(:\n", "syntax error on line 1"),
        (b"\0\1", "binary"),
        (b"x = '\xe9'\n", "cannot decode"),
        ("x = 1\n" * 1_500_000, "larger than"),
        ("".join(" " * n + "if x:\n" for n in range(600)) + " " * 600 + "pass\n", "nested too deeply"),
    ],
    ids=lambda value: value if len(value) < 30 and isinstance(value, str) else "",
)
def test_unreadable_source_is_never_a_pass(content, why):
    record = scan(CALC, {"calc.py": content})
    assert record.verdict == "inconclusive"
    assert why in reason(record, "rules")


LINES = st.lists(st.sampled_from([b"a", b"b", b"c", b""]), max_size=12)


@given(LINES, LINES)
def test_hunks_turn_the_old_lines_into_the_new(old, new):
    edit = FileEdit("f", "f", *(Blob.of(b"".join(line + b"\n" for line in lines)) for lines in (old, new)))
    result = list(old)
    for before, after in reversed(edit.hunks):
        result[before.start - 1 : before.stop - 1] = new[after.start - 1 : after.stop - 1]
    assert result == new


@pytest.mark.parametrize("seed", range(3))
def test_lazy_trees_differ_where_whole_listings_do(repo, seed):
    generator = random.Random(seed)

    def scatter():
        names = {"/".join(generator.choices("abc", k=generator.randint(1, 3))) for _ in range(12)}
        for name in repo.git("ls-files").split():
            repo.git("rm", "-q", name)
        files = [name for name in sorted(names) if not any(other.startswith(f"{name}/") for other in names)]
        return repo.commit({name: generator.choice("xy") for name in files})

    commits = scatter(), scatter()
    with closing(Repository(repo.root)) as repository:
        old, new = map(repository.tree, commits)
        assert differences(old, new) == sorted(
            repo.git("diff", "--name-only", "--no-renames", *commits).split()
        )
        assert sorted(new) == sorted(repo.git("ls-files").split())
        edited = new.edited({"a/new": Blob.of(b""), min(new): None})
        for folder in ("", "a", "a/b", "absent"):
            assert files_in(edited, folder) == files_in(dict(edited), folder)
