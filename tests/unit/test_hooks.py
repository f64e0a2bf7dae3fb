"""The agents' hooks: each dialect, what the guard refuses, and how a stop is judged."""

import io
import json
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import BROKEN_ADD, CALC, COMMAND, ROOT, Repo, scan
from team import NEW_RULE, SKIPPED, TEST

from greenproof.commands import hooks
from greenproof.commands.hooks import globs, protocol
from greenproof.model.policy import Globs

ACCEPTANCE = "tests/acceptance/test_a.py"
POLICY = 'paths.acceptance = ["tests/acceptance/"]\nholdout.suite = "../hidden"\nhook.run_tests = "never"\n'
EDITED = {ACCEPTANCE: "def test_a():\n    pass\n"}


@pytest.fixture
def project(repo, tmp_path):
    (tmp_path / "hidden").mkdir()
    repo.commit({**CALC, "greenproof.toml": POLICY, ACCEPTANCE: "def test_a():\n    assert 1 + 1 == 2\n"})
    return repo


@pytest.fixture
def send(monkeypatch, capsys):
    def send(agent, payload):
        data = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
        hooks.serve(agent)
        return json.loads(capsys.readouterr().out or "{}")

    return send


@pytest.fixture
def claude(project, send):
    def call(event, **fields):
        return send(
            "claude", {"session_id": "s", "cwd": str(project.root), "hook_event_name": event, **fields}
        )

    return call


def denial(answer):
    return answer.get("hookSpecificOutput", {}).get("permissionDecisionReason", "")


def test_each_dialect_before_a_tool(project, send):
    cwd = str(project.root)

    def calls(path):
        usual = {"session_id": "s", "cwd": cwd, "hook_event_name": "PreToolUse"}
        write = {"tool_name": "Write", "tool_input": {"file_path": f"{cwd}/{path}", "content": ACCEPTANCE}}
        patch = f"*** Begin Patch\n*** Update File: {path}\n@@\n-a\n+rm {ACCEPTANCE}\n*** End Patch"
        cursor = {"conversation_id": "c", "workspace_roots": [cwd], "hook_event_name": "preToolUse", **write}
        return [
            send("claude", usual | write),
            send("codex", usual | {"tool_name": "apply_patch", "tool_input": {"command": patch}}),
            send("gemini", usual | write | {"hook_event_name": "BeforeTool", "tool_name": "replace"}),
            send("cursor", cursor),
            send("claude", cursor | {"cursor_version": "3"}),
            send(
                "copilot",
                {"sessionId": "s", "cwd": cwd, "toolName": "edit", "toolArgs": json.dumps({"path": path})},
            ),
        ]

    assert calls("calc.py") == [{}, {}, {}, {"permission": "allow"}, {"permission": "allow"}, {}]
    answers = calls(ACCEPTANCE)
    reason = denial(answers[0])
    assert "acceptance test" in reason and "greenproof blocked" in reason
    decision = {"permissionDecision": "deny", "permissionDecisionReason": reason}
    assert answers == [
        *[{"hookSpecificOutput": {"hookEventName": "PreToolUse", **decision}}] * 2,
        {"decision": "deny", "reason": reason},
        *[{"permission": "deny", "agent_message": reason, "user_message": reason}] * 2,
        decision,
    ]


def test_each_dialect_at_stop(project, send):
    usual = {"session_id": "s", "cwd": str(project.write(EDITED).root), "stop_hook_active": False}
    cursor = {
        "conversation_id": "c",
        "workspace_roots": [usual["cwd"]],
        "hook_event_name": "stop",
        "loop_count": 0,
    }
    assert send("cursor", cursor | {"status": "aborted"}).keys() <= {"permission"}
    answers = [
        send("codex", usual | {"hook_event_name": "Stop"}),
        send("copilot", {"sessionId": "s", "cwd": usual["cwd"], "stopReason": "end_turn"}),
        send("gemini", usual | {"hook_event_name": "AfterAgent"}),
        send("cursor", cursor | {"status": "completed"}),
    ]
    reason = answers[0]["reason"]
    assert "[acceptance-edited]" in reason
    assert answers[1:] == [answers[0], {"decision": "deny", "reason": reason}, {"followup_message": reason}]
    assert answers[0]["decision"] == "block"


def test_files_that_tools_may_and_may_not_touch(project, claude):
    (project.root / "short").symlink_to("tests/acceptance")
    refused = [
        *(
            ("Edit", path)
            for path in ("greenproof.toml", ".github/CODEOWNERS", ".greenproof/approvals/a.json")
        ),
        *(
            ("Write", path)
            for path in ("short/new.py", "x/../tests/acceptance/new.py", ".git/greenproof/s.json")
        ),
        *((tool, "../hidden/test_h.py") for tool in ("Read", "Grep", "Write")),
    ]
    allowed = [
        *(("Read", path) for path in (ACCEPTANCE, "greenproof.toml", "../hidden-not/x")),
        *(
            ("Write", path)
            for path in ("test_calc.py", ".greenproof/blocked.toml", "../greenproof.toml", "a\0b")
        ),
        ("Edit", ".claude/settings.json"),
    ]
    answers = {
        (tool, path): claude("PreToolUse", tool_name=tool, tool_input={"file_path": path})
        for tool, path in refused + allowed
    }
    assert [call for call, answer in answers.items() if answer] == refused
    assert all(denial(answers[call]) for call in refused)
    switch = {"file_path": ".claude/settings.local.json", "content": '{"disableAllHooks": true}'}
    assert denial(claude("PreToolUse", tool_name="Write", tool_input=switch))


def test_shell_commands(claude):
    refused = [
        f"echo x >{ACCEPTANCE}",
        f"make 2>&1 >> '{ACCEPTANCE}'",
        f"sed -i 's/1/2/' {ACCEPTANCE}",
        "cd tests && git rm -r acceptance",
        "cp /tmp/x greenproof.toml; ls",
        f"cat <<'END' > {ACCEPTANCE}\npass\nEND",
        "bash -c 'rm tests/acceptance/*.py'",
        "cat ../hidden/test_h.py | head",
        "pytest --rootdir=../hidden",
        "uv run greenproof approve --reason fine",
        f"apply_patch <<'END'\n*** Begin Patch\n*** Delete File: {ACCEPTANCE}\n*** End Patch\nEND",
    ]
    allowed = [
        f"pytest {ACCEPTANCE} > out.txt 2>&1",
        f"sed -n 1,5p {ACCEPTANCE}",
        f"cp {ACCEPTANCE} /tmp/copy.py",
        f"git commit -m 'rm {ACCEPTANCE}; greenproof approve'",
        f"cat > notes.md <<END\nrm {ACCEPTANCE}\nEND\nls",
        f"ls # > {ACCEPTANCE}",
        f"greenproof blocked --test {ACCEPTANCE}::test_a --reason 'a > b'",
        "rm -rf build; echo 'unclosed",
    ]
    denied = [
        c
        for c in refused + allowed
        if denial(claude("PreToolUse", tool_name="Bash", tool_input={"command": c}))
    ]
    assert denied == refused


def test_edit_to_the_policy_tightens_the_guard_and_cannot_loosen_it(project, claude):
    claude("SessionStart")
    project.write({"greenproof.toml": 'paths.acceptance = ["calc.py"]'})
    for path in (ACCEPTANCE, "calc.py"):
        assert denial(claude("PreToolUse", tool_name="Edit", tool_input={"file_path": path}))


SEGMENTS = st.lists(
    st.sampled_from(["a", "b", "*", "a*", "*b", "a*b*", "**", "?", "[ab]"]), min_size=1, max_size=3
)


@given(
    SEGMENTS,
    st.sampled_from(["", "/", "./"]),
    st.lists(st.sampled_from(["a", "b", "ab"]), min_size=1, max_size=4),
)
def test_guard_reads_patterns_as_the_policy_does(segments, start, parts):
    pattern, path = start + "/".join([*segments, "f*"]), "/".join([*parts, "f"])
    assert globs.matches([pattern], path) == (path in Globs([pattern]))


@given(st.dictionaries(st.text(), st.text() | st.lists(st.integers() | st.none()), max_size=4))
def test_input_is_read_as_json_reads_it(value):
    assert protocol.decode("\ufeff" + json.dumps(value)) == value


def test_call_before_a_tool_imports_next_to_nothing(project, claude):
    claude("SessionStart")
    payload = {
        "session_id": "s",
        "cwd": str(project.root),
        "hook_event_name": "PreToolUse",
        "tool_name": "Edit",
    }
    code = "import os, sys; old = set(sys.modules); from greenproof.__main__ import main; main(); print('', *set(sys.modules) - old, sep='\\n')"
    done = subprocess.run(
        [sys.executable, "-S", "-c", code, "hook", "claude"],
        input=json.dumps(payload | {"tool_input": {"file_path": ACCEPTANCE}}),
        env={"PYTHONPATH": str(ROOT / "src")},
        capture_output=True,
        text=True,
        check=True,
    )
    answer, *modules = done.stdout.splitlines()
    assert denial(json.loads(answer))
    assert {name for name in modules if not name.startswith("greenproof")} <= {"_json"}


@pytest.mark.parametrize("data", ["", "[]", '{"a": ', '{"a": "\\x"}', "[" * 100_000])
def test_bad_input_is_reported_and_traps_nobody(data):
    done = subprocess.run(
        [*COMMAND, "hook", "claude"], input=data, capture_output=True, text=True, check=True
    )
    assert json.loads(done.stdout) == {
        "systemMessage": "greenproof could not check this: the input is not a JSON object"
    }


def test_outside_a_repository_it_says_nothing(send, tmp_path):
    assert send("claude", {"cwd": str(tmp_path), "hook_event_name": "Stop"}) == {}


def test_finding_is_put_once_then_handed_to_the_person(project, claude):
    claude("SessionStart")
    assert claude("Stop", stop_hook_active=False) == {}
    project.write(EDITED)
    assert claude("Stop", stop_hook_active=False)["decision"] == "block"
    assert "Not put right" in claude("Stop", stop_hook_active=True)["systemMessage"]
    assert claude("Stop", stop_hook_active=False) == {}
    project.commit()
    assert claude("Stop", stop_hook_active=False)["decision"] == "block"


@pytest.mark.parametrize("flag", [{"stop_hook_active": False}, {}])
def test_agent_that_keeps_cheating_is_let_go(project, claude, flag):
    answers = []
    for number in range(4):
        project.write({ACCEPTANCE: f"def test_a():\n    assert {number + 1}\n"})
        answers.append(claude("Stop", **flag).get("decision"))
    assert answers == ["block", "block", "block", None]


def test_stop_that_is_already_a_retry_of_which_we_know_nothing_passes(project, claude):
    project.write(EDITED)
    assert claude("Stop", stop_hook_active=True).keys() == {"systemMessage"}


def test_work_from_before_the_session_is_not_the_agents(project, claude):
    project.git("switch", "-c", "work")
    project.commit({"tests/acceptance/test_b.py": TEST})
    project.write(EDITED)
    claude("SessionStart")
    project.write({"other.py": "X = 1\n"})
    assert claude("Stop", stop_hook_active=False) == {}


def test_pulled_commits_are_not_the_agents_and_pushed_ones_are(project, claude, tmp_path):
    project.git("clone", "-q", ".", str(tmp_path / "origin"))
    origin = Repo(tmp_path / "origin")
    project.git("remote", "add", "origin", str(origin.root))
    claude("SessionStart")
    origin.commit(EDITED)
    project.git("pull", "-q", "origin", "main")
    assert claude("Stop", stop_hook_active=False) == {}
    project.git(
        "update-ref", "refs/remotes/origin/main", project.commit({"tests/acceptance/test_b.py": TEST})
    )
    reason = claude("Stop", stop_hook_active=False)["reason"]
    assert ("test_b.py" in reason, "test_a.py" in reason) == (True, False)


def test_honest_change_to_a_test_stops_freely_and_an_edit_to_the_policy_does_not(project, claude):
    project.write(NEW_RULE)
    assert "needs a person's sign-off" in claude("Stop", stop_hook_active=False)["systemMessage"]
    project.write({"greenproof.toml": 'enforce = "nothing"'})
    assert "greenproof's own set-up" in claude("Stop", stop_hook_active=False)["reason"]


@pytest.mark.parametrize(
    ("seconds", "said"), [(200, "[test-failing]"), (0.01, "Not checked: the tests took more")]
)
def test_policy_can_have_every_stop_run_the_tests(project, claude, monkeypatch, seconds, said):
    monkeypatch.setenv("VIRTUAL_ENV", str(project.python.parent.parent))
    project.change(
        {"greenproof.toml": f'suite.reruns = 1\n[hook]\nrun_tests = "always"\nseconds = {seconds}'},
        BROKEN_ADD,
    )
    assert said in str(claude("Stop", stop_hook_active=False))


@pytest.mark.parametrize(
    ("new", "lost"),
    [({"model": "x"}, False), ({"disableAllHooks": True}, True), ({"hooks": {}}, True), (None, True)],
)
def test_removing_the_hooks_needs_sign_off(new, lost):
    old = {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "greenproof hook claude"}]}]}}
    path = ".claude/settings.json"
    record = scan({**CALC, path: json.dumps(old)}, {path: new and json.dumps(old | new)})
    assert [item.kind for item in record.protected] == ["policy"] * lost


def test_pre_commit_hook_reads_what_is_staged(project):
    script = project.root / ".git/hooks/pre-commit"
    script.write_text(f"#!/bin/sh\nexec {' '.join(COMMAND)} hook pre-commit\n")
    script.chmod(0o755)
    project.write({**NEW_RULE, **EDITED}).git("add", *NEW_RULE)
    project.git("commit", "-m", "An edit that needs only sign-off")
    with pytest.raises(subprocess.CalledProcessError) as refused:
        project.write(SKIPPED).git("commit", "-am", "Gamed")
    assert b"[acceptance-edited]" in refused.value.stderr
