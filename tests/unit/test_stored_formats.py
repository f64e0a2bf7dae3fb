"""Files that a release has stored open whole: every value in them is still there after reading."""

import json
import tomllib

import msgspec
import pytest
from support import DATA

from greenproof import Record
from greenproof.bench.record import saved_in
from greenproof.commands.audit.criteria import criteria_in
from greenproof.inputs import blocked
from greenproof.model.baseline import BASELINE_FILE, read_baseline
from greenproof.model.change import Blob
from greenproof.model.policy_file import read_policy
from greenproof.transcripts.model import Report


def values_by_place(document, place=()):
    if isinstance(document, dict):
        entries = document.items()
    elif isinstance(document, list | tuple):
        entries = enumerate(document)
    else:
        return {place: document}
    values = {}
    for key, value in entries:
        values |= values_by_place(value, (*place, key))
    return values


def assert_whole(stored, opened):
    """What was opened may have gained fields."""
    expected = values_by_place(stored)
    actual = values_by_place(msgspec.to_builtins(opened))
    assert expected
    assert {place: actual[place] for place in expected if place in actual} == expected


@pytest.mark.parametrize("name", ["policy-1.toml", "policy-args-1.toml"])
def test_policy(name):
    policy = read_policy("greenproof.toml", Blob.of(DATA / name))
    assert_whole(tomllib.loads((DATA / name).read_text()), policy.config)


@pytest.mark.parametrize("language", ["python", "go"])
def test_baseline(language):
    text = tomllib.loads((DATA / f"baseline-{language}-1.toml").read_text())["files"][BASELINE_FILE]
    assert_whole(tomllib.loads(text)["modules"], read_baseline(BASELINE_FILE, Blob.of(text.encode())))


def test_blocked_report():
    path = DATA / "blocked-1.toml"
    assert_whole(tomllib.loads(path.read_text()), blocked.parse(Blob.of(path)))


def test_criteria():
    path = DATA / "criteria-1.toml"
    assert_whole(tomllib.loads(path.read_text()), criteria_in(path))


@pytest.mark.parametrize("name", ["record-1.json", "record-full-1.json"])
def test_record(name):
    text = (DATA / name).read_text()
    record = msgspec.json.decode(text, type=Record)
    assert_whole(json.loads(text), json.loads(record.to_json()))


@pytest.mark.parametrize("name", ["transcript-report-1.json", "transcript-report-full-1.json"])
def test_transcript_report(name):
    text = (DATA / name).read_text()
    assert_whole(json.loads(text), msgspec.json.decode(text, type=Report))


def test_bench_runs():
    stored = {path.stem: json.loads(path.read_text()) for path in (DATA / "bench-1/runs").iterdir()}
    assert_whole(stored, {run.id: run for run in saved_in([DATA / "bench-1"])})
