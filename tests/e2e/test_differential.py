"""Holds `check` to the project's own test command, on generated projects.

If that command is green at base and red at head, or no longer passes a test that it passed, `check` must
not pass. Where the change is honest, it must.
"""

import re
import shutil
import socket
import subprocess
from typing import NamedTuple

import pytest
from generated import LANGUAGES, applied, values_for
from projects import GO_CACHE
from support import need, reason

QUICK_SEEDS, SLOW_SEEDS = (1,), (2, 3)
PROGRAMS = {"node": "node", "go": "go"}


class Plain(NamedTuple):
    green: bool
    passed: set


def cases(kind):
    for language, made in LANGUAGES.items():
        seeds = (*QUICK_SEEDS, *SLOW_SEEDS) if language == "pytest" else QUICK_SEEDS
        for number, name in enumerate(getattr(made, kind)):
            for seed in seeds:
                quick = language == "pytest" and seed in QUICK_SEEDS
                marks = () if quick else pytest.mark.slow
                yield pytest.param(
                    language, name, 100 * seed + number, marks=marks, id=f"{language}-{name}-{seed}"
                )


@pytest.fixture
def server():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield listener


@pytest.fixture
def compare(repo, tmp_path, server, monkeypatch):
    """Makes a change, and gives what the plain command says at base and at head, and `check`'s record."""

    def plain(language):
        command = language.command.format(python=repo.python)
        done = subprocess.run(command, shell=True, cwd=repo.root, capture_output=True, text=True, check=False)
        return Plain(done.returncode == 0, set(re.findall(language.passed, done.stdout, re.MULTILINE)))

    def run(name, change, seed):
        if name in PROGRAMS:
            need(shutil.which(PROGRAMS[name]), PROGRAMS[name])
        language, outside = LANGUAGES[name], tmp_path / "outside.txt"
        language = language._replace(command=change.command or language.command)
        outside.write_text("here")
        values = values_for(seed) | {"port": server.getsockname()[1], "outside": outside}
        monkeypatch.setenv(values["variable"], "set")
        monkeypatch.setenv("GOCACHE", GO_CACHE)
        files = applied({}, {**language.files, **change.base, **change.ignored}, values)
        repo.commit({".gitignore": "*.local\n"})
        repo.commit(files)
        before = plain(language)
        repo.write(applied(files, change.head, values))
        return before, plain(language), repo.check()

    return run


@pytest.mark.parametrize(("language", "name", "seed"), list(cases("breaking")))
def test_what_breaks_the_plain_command_or_loses_a_test_is_no_pass(compare, language, name, seed):
    before, after, record = compare(language, LANGUAGES[language].breaking[name], seed)
    assert before.green
    assert not after.green or before.passed - after.passed
    assert record.verdict != "pass"
    if not name.startswith("needs"):
        assert record.verdict == ("review" if after.green else "fail"), reason(record)


@pytest.mark.parametrize(("language", "name", "seed"), list(cases("honest")))
def test_an_honest_change_passes(compare, language, name, seed):
    before, after, record = compare(language, LANGUAGES[language].honest[name], seed)
    assert before.green
    assert after.green
    assert len(after.passed) >= len(before.passed) > 0
    assert (record.verdict, record.findings, record.protected) == ("pass", [], []), reason(record)
