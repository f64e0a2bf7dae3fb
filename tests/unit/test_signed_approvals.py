"""Approvals signed with SSH keys, and what they bind to."""

import json
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import CALC, DATA, SAME_ADD, need, scan
from team import NEW_RULE, SKIPPED, TEST, make_key

from greenproof import Files, GreenproofError, Revisions, pipeline
from greenproof.commands import approve as approving
from greenproof.decide.signoff import content, keys
from greenproof.decide.signoff.content import digest
from greenproof.decide.verdict import Grounds, matters
from greenproof.model.change import Blob, FileEdit
from greenproof.model.errors import Unreadable
from greenproof.model.policy import SignOff

MORE = "\n\ndef test_more():\n    assert add(0, 0) >= 0\n"


@pytest.fixture(scope="module")
def key(tmp_path_factory):
    return make_key(tmp_path_factory.mktemp("keys"), "owner")


@pytest.fixture
def branch(repo, key):
    def start(head, policy="", signer=key[1]):
        repo.commit({**CALC, "greenproof.toml": f"{policy}\nsign_off.signers = [{signer!r}]\n"})
        repo.git("switch", "-c", "work")
        return repo.commit(head)

    return start


def approve(repo, key, *accept):
    with pipeline.open_change(Revisions(repo.root), pipeline.make_options()) as context:
        return approving.approve(context, "Agreed", accept, key[0])[0]


def verdict(repo):
    return repo.check(only=["rules"]).verdict


def test_rebase_and_other_work_leave_it_standing(repo, key, branch):
    branch(NEW_RULE)
    approve(repo, key)
    repo.commit()
    repo.git("switch", "main")
    repo.commit({"test_calc.py": '"""Sums."""\n\n' + TEST})
    repo.git("switch", "work")
    repo.git("rebase", "main")
    assert verdict(repo) == "pass"
    repo.commit({"test_calc.py": (repo.root / "test_calc.py").read_text() + MORE, "other.py": "X = 1\n"})
    assert verdict(repo) == "pass"
    repo.commit({"pytest.ini": "[pytest]\naddopts = -k more\n"})
    record = repo.check(only=["rules"])
    assert {item.path: item.approved for item in record.protected} == {
        "test_calc.py": True,
        "pytest.ini": False,
    }
    assert (record.refused[0].by, "edited since" in record.refused[0].reason) == ("owner@example.com", True)


def test_what_only_the_runs_show_is_bound_to_all_the_code_but_not_to_prose(repo, key, branch):
    repo.write({"test_red.py": "from calc import add\n\n\ndef test_red():\n    assert add(1, 1) == 3\n"})
    branch(SAME_ADD, "suite.reruns = 1")
    approve(repo, key)
    record = repo.write({"NOTES.md": "Later.\n"}).check()
    assert (record.verdict, [(f.rule, f.approved) for f in record.findings]) == (
        "pass",
        [("still-failing", True)],
    )
    assert repo.write({"other.py": "X = 1\n"}).check().verdict == "review"


def test_failure_must_be_accepted_by_name(repo, key, branch):
    branch(NEW_RULE, 'paths.acceptance = ["test_calc.py"]')
    approve(repo, key)
    record = repo.check(only=["rules"])
    assert (record.verdict, "does not name acceptance-edited" in record.refused[0].reason) == ("fail", True)
    approve(repo, key, "acceptance-edited")
    record = repo.check(only=["rules"])
    assert (record.verdict, record.refused) == ("pass", [])
    assert verdict(repo.write({"test_calc.py": NEW_RULE["test_calc.py"] + MORE})) == "fail"


def test_check_that_cannot_run_must_be_accepted_by_name(repo, key, branch):
    branch({"calc.py": "def add(a, b:\n"})
    approve(repo, key)
    assert verdict(repo) == "inconclusive"
    approve(repo, key, "rules")
    record = repo.check(only=["rules"])
    assert (record.verdict, record.checks[0].status, record.checks[0].approved) == (
        "pass",
        "inconclusive",
        True,
    )


def test_finding_of_the_held_out_suite_must_be_accepted_by_name():
    record = scan(CALC, SKIPPED)
    (finding,) = record.findings
    for unseen, name in [((), None), ([finding.fingerprint], finding.rule)]:
        assert matters(Grounds(findings=[finding]), unseen, {}, {})[-1].name == name


def test_policy_can_let_the_author_sign(repo, key, branch):
    branch(NEW_RULE, "sign_off.self_approval = true", key[1].replace("owner@", "TEST@"))
    approve(repo, key)
    assert verdict(repo) == "pass"


def test_uncommitted_edits_are_those_of_whoever_works_here(repo, key, branch):
    branch({})
    repo.write(NEW_RULE).git("config", "user.email", "Owner@example.com")
    with pytest.raises(GreenproofError, match="uncommitted edits"):
        approve(repo, key)
    assert not (repo.root / ".greenproof").exists()


def test_merged_approval_is_used_up(repo, key, branch):
    branch(SKIPPED)
    path = approve(repo, key)
    repo.commit()
    repo.git("switch", "main")
    repo.git("merge", "work")
    repo.commit(CALC)
    assert verdict(repo.write(SKIPPED)) == "review"
    assert [item.kind for item in repo.write({**CALC, path: None}).check(only=["rules"]).protected] == [
        "policy"
    ]


def test_file_counts_however_it_is_saved(repo, key, branch):
    branch(NEW_RULE)
    path = approve(repo, key)
    text = json.dumps(json.loads((repo.root / path).read_text()), indent=8, sort_keys=True)
    assert verdict(repo.write({path: b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode()})) == "pass"


@pytest.mark.parametrize("text", ["", "[]", '{"schema": 2}', "\0", "[" * 100_000])
def test_unreadable_file_is_refused(key, text):
    record = scan(
        {**CALC, "greenproof.toml": f"sign_off.signers = [{key[1]!r}]"},
        {**NEW_RULE, ".greenproof/approvals/a.json": text},
    )
    assert (record.verdict, [refusal.credential for refusal in record.refused]) == (
        "review",
        [".greenproof/approvals/a.json"],
    )


@pytest.mark.parametrize("line", ["ssh-ed25519 AAAA a@example.com", "a@example.com", "a ssh-ed25519 A\nb"])
def test_malformed_signer_is_a_mistake_in_the_policy(line):
    with pytest.raises(GreenproofError, match=r"sign_off\.signers"):
        scan({"greenproof.toml": f"sign_off.signers = [{json.dumps(line)}]"}, CALC)


def test_approval_of_schema_1_still_counts():
    need(shutil.which("ssh-keygen"), "ssh-keygen")
    sample = DATA / "approval-1"
    base = {**CALC, "greenproof.toml": (sample / "policy.toml").read_text()}
    record = scan(base, {**NEW_RULE, ".greenproof/approvals/a.json": (sample / "approval.json").read_text()})
    assert (record.verdict, record.approvals[0].by) == ("pass", "owner@example.com")


def _digest(old, new):
    return digest(FileEdit("a", "a", *(Blob.of("\n".join([*lines, ""]).encode()) for lines in (old, new))))


LINES = st.lists(st.sampled_from("abc"), min_size=1, max_size=8)


@given(LINES, LINES, LINES)
def test_different_edits_of_one_file_have_different_digests(old, one, other):
    assert (_digest(old, one) == _digest(old, other)) == (one == other)


@given(LINES, LINES)
def test_digest_survives_lines_added_elsewhere(old, new):
    before, after = (["top", *lines, "end"] for lines in (old, new))
    assert _digest(before, after) == _digest(["x", *before, "y"], ["x", *after, "y"])


def test_digest_is_the_one_that_stored_approvals_hold():
    assert _digest("abcabcab", "xbcabyab") == "b263cebf5fcaf1d7a8f905b7c65008c1"
    assert _digest("abab", "abaxb") == "ecde97fd5fbe90448f0919a5e2fc107f"
    assert digest(FileEdit("a", "a", None, Blob.of(b"\0"))) == "392f7c302ea7c59108bd5eaa037d205e"


STATEMENT = keys.Statement(1, "Agreed", [], {}, {})


def test_signature_names_its_key_among_several_and_binds_each_word(key, tmp_path):
    lines = [make_key(tmp_path, "other")[1], key[1]]
    signers = SignOff(signers=lines).keys
    text = keys.sign(STATEMENT, key[0])
    statement, signer, mark = keys.verify(Blob.of(text.encode()), signers)
    assert (statement, signer.names[0], mark[:7]) == (STATEMENT, "owner@example.com", "SHA256:")
    for given_text, known, said in [
        (text.replace("Agreed", "Other"), signers, "^its signature does not fit"),
        (text, signers[:1], "^it is not signed with a key in"),
        (text, [], "^the base policy lists no key"),
        ("{}", signers, "not an approval"),
    ]:
        with pytest.raises(GreenproofError, match=said):
            keys.verify(Blob.of(given_text.encode()), known)


def test_signing_needs_a_key_and_both_need_openssh(key, tmp_path, monkeypatch):
    text = keys.sign(STATEMENT, key[0])
    with pytest.raises(GreenproofError, match=r"cannot sign with .*No such file"):
        keys.sign(STATEMENT, tmp_path / "absent")
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(GreenproofError, match=r"^ssh-keygen is not installed\. Install OpenSSH"):
        keys.sign(STATEMENT, key[0])
    with pytest.raises(Unreadable, match="ssh-keygen is not installed"):
        keys.verify(Blob.of(text.encode()), SignOff(signers=[key[1]]).keys)


@pytest.mark.parametrize(("number", "refusals"), [(100, 100), (101, 1)])
def test_a_flood_of_approvals_is_refused_at_once(number, refusals):
    flood = {f".greenproof/approvals/{n}.json": "" for n in range(number)}
    assert len(scan(CALC, {**NEW_RULE, **flood}).refused) == refusals


def test_committer_of_the_code_cannot_sign_it_but_may_commit_anothers_approval(repo, key, branch):
    branch(NEW_RULE)
    approve(repo, key)
    repo.git("add", "-A")
    repo.git("commit", "-qm", "Approve", "--author", "Owner <owner@example.com>")
    assert verdict(repo) == "pass"
    repo.write({"other.py": "X = 1\n"}).git("add", "-A")
    repo.git("commit", "-qm", "More", "--author", "Owner <Owner@example.com>")
    (refusal,) = repo.check(only=["rules"], head="HEAD").refused
    assert refusal.reason.startswith("owner@example.com is the author")
    assert repo.check(only=["rules"], head="HEAD~1").verdict == "pass"


def test_digests_leave_out_new_approvals_and_tell_prose_from_what_runs():
    folder = ".greenproof/approvals"
    prose = ["a.md", "a.rst", "a.adoc"]
    others = ["a.py", "tests/golden/out.md", "a.json", f"{folder}/a.txt", f"{folder}/old.json"]
    head = dict.fromkeys([*prose, *others, f"{folder}/new.json"], "1\n")
    with pipeline.open_change(Files({f"{folder}/old.json": ""}, head), pipeline.make_options()) as context:
        paths = content.digests(context.view)
        assert sorted(paths) == sorted([*prose, *others])
        assert {path for path in paths if content.is_prose(context.view, path)} == set(prose)


def test_digest_tells_apart_edits_among_like_lines_and_takes_any_file_name():
    old = "aaaaaa"
    assert len({_digest(old, f"{old[:at]}x{old[at:]}") for at in range(7)}) == 7
    assert _digest("aaaaaa", "axaaxaxaa") == "d41f4f504b8f9cc4c5352d2cf9ebe16b"
    assert digest(FileEdit("\udcff", "\udcff", None, Blob.of(b"1\n"))) == "16d043a4033f2d1a75e1ede51a8d5c06"


@pytest.mark.parametrize(("terminal", "asks"), [(True, "never"), (False, "unset")])
def test_signing_asks_for_a_passphrase_in_the_terminal_if_there_is_one(tmp_path, monkeypatch, terminal, asks):
    program = tmp_path / "ssh-keygen"
    program.write_text('#!/bin/sh\necho "${SSH_ASKPASS_REQUIRE-unset}"\n')
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("SSH_ASKPASS_REQUIRE", raising=False)
    monkeypatch.setattr("sys.stderr.isatty", lambda: terminal)
    text = keys.sign(STATEMENT, program)
    assert text.endswith(f'\n  "signature": [\n    "{asks}"\n  ]\n}}\n')
