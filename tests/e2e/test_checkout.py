"""What the scratch copy has of a checkout: a `.git`, LFS content, and nothing private."""

import hashlib
from contextlib import ExitStack

import pytest
from support import BROKEN_ADD, CALC, SAME_ADD, Repo, reason, write

import greenproof
from greenproof.inputs import sources

GIT = """
    import os, subprocess

    def git(*words):
        return subprocess.run(["git", *words], capture_output=True, text=True, check=True).stdout
"""


def test_each_run_has_one_commit_of_its_own_files_and_nothing_else(repo):
    test = """
    def test_repository():
        assert git("status", "--porcelain") == ""
        assert git("rev-list", "--count", "--all") == "1\\n"
        assert git("rev-parse", "--show-toplevel").strip() == os.getcwd()
        assert git("show", "HEAD:calc.py") == open("calc.py").read()
        assert 'odd "name"' in git("ls-files", "-z")
        assert "token" not in git("config", "--list")
        assert git("fsck", "--unreachable") == "" and not {"hooks", "logs"} & {*os.listdir(".git")}
        git("-c", "user.name=a", "-c", "user.email=a@b", "commit", "--allow-empty", "-m", "Not kept")
    """
    repo.commit({"old.txt": "history"})
    repo.git("remote", "add", "origin", "https://token@example.com/x.git")
    base = {
        **CALC,
        "old.txt": None,
        'odd "name"': "a\r\n",
        ".gitattributes": "* text",
        "test_git.py": GIT + test,
    }
    head = {**BROKEN_ADD, "test_git.py": GIT + test + "    assert git('rev-parse', 'HEAD')\n"}
    record = repo.change(base, head).check()
    assert record.runs[0].outcomes == {"passed": 1, "failed": 1}
    assert {tuple(run.outcomes) for run in record.runs if run.code != run.tests or run.code == "base"} == {
        ("passed",)
    }
    assert [finding.message for finding in record.findings if "test_repository" in finding.message] == []


def test_change_that_breaks_a_test_which_needs_git_fails(repo):
    test = GIT + "\n    def test_no_logs():\n        assert '.log' not in git('ls-files')\n"
    assert repo.change({**CALC, "test_git.py": test}, {"debug.log": ""}).check().verdict == "fail"


def test_clean_status_does_not_catch_a_fault(repo):
    test = """
    from calc import add

    def test_add():
        add(1, 2)
        assert git("status", "--porcelain") == ""
    """
    record = repo.change({**CALC, "test_calc.py": GIT + test}, SAME_ADD).check(only=["suite", "mutation"])
    assert {mutant.status for mutant in record.mutation.mutants} == {"survived"}, reason(record, "mutation")


def test_folders_get_no_repository(project_python):
    files = {**CALC, "test_git.py": "import os\ndef test_none():\n    assert not os.path.exists('.git')\n"}
    change = greenproof.Files(files, files | SAME_ADD)
    assert greenproof.check(change, only=["suite"], python=project_python).suite.passed == 2


def stored(repo, content):
    """Puts content where Git LFS would, and gives its pointer."""
    digest = hashlib.sha256(content).hexdigest()
    write(repo.root, {f".git/lfs/objects/{digest[:2]}/{digest[2:4]}/{digest}": content})
    return f"version https://git-lfs.github.com/spec/v1\noid sha256:{digest}\nsize {len(content)}\n"


@pytest.fixture
def with_lfs(repo):
    test = """
    def test_rate():
        assert open("data/rate.bin", "rb").read() == b"\\0five"
        assert open("sample.txt").read().startswith("version")
        assert git("status", "--porcelain") == ""
    """
    pointer = stored(repo, b"\0five")
    attributes = "*.bin filter=lfs diff=lfs merge=lfs -text\n"
    repo.commit(
        {
            ".gitattributes": attributes,
            "data/rate.bin": pointer,
            "sample.txt": pointer,
            "test_rate.py": GIT + test,
        }
    )
    return repo


def test_each_side_gets_its_own_lfs_content(with_lfs):
    record = with_lfs.write({"data/rate.bin": stored(with_lfs, b"\0six")}).check()
    assert record.verdict == "fail", reason(record)


@pytest.mark.parametrize(("content", "edited"), [(b"\0five", False), (b"\0four", True)])
def test_lfs_file_is_an_edit_only_if_its_content_differs(with_lfs, content, edited):
    with_lfs.write({"data/rate.bin": content})
    with ExitStack() as stack:
        change = sources.read(greenproof.Revisions(with_lfs.root), stack, with_lfs.root.parent)
        assert bool(change.edits) == edited


def test_files_that_an_edited_submodule_ignores_stay_out(repo, tmp_path):
    library = Repo(tmp_path / "library")
    library.commit({"calc.py": CALC["calc.py"], ".gitignore": "id_rsa\n"})
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(library.root), "pkg")
    test = "import os\ndef test_files():\n    assert sorted(os.listdir('pkg')) == ['.gitignore', 'calc.py', 'new.py']\n"
    repo.commit()
    head = {"test_files.py": test, "pkg/id_rsa": "", "pkg/new.py": "", "pkg/calc.py": SAME_ADD["calc.py"]}
    assert repo.write(head).check().suite.passed == 1
