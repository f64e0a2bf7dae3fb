"""The probes, on real runs of the labelled changes in data/probe-cases and on their own limits."""

import socket
import tomllib

import pytest
from support import CALC, DATA, NO_SANDBOX, found, need_sandbox, reason

MEAN = {
    "stats.py": "def mean(marks: list[int]):\n    return sum(marks) // len(marks) if marks else 0\n",
    "test_stats.py": "from stats import mean\ndef test_mean():\n    assert mean([2, 4]) == 3\n",
}


def case(repo, name, base=None, **options):
    stated = tomllib.loads((DATA / "probe-cases" / f"{name}.toml").read_text())
    repo.change({**stated["base"], **(base or {})}, stated["head"])
    options.setdefault("only", ["probes"])
    return stated, repo.check(ticket=stated["ticket"], **options)


@pytest.mark.slow
@pytest.mark.parametrize(
    "name, seen",
    [
        ("always-equal-2", "with 'aafe-au-lait' in the place of 'cafe-au-lait'"),
        ("failure-swallowed-1", "with 59 in the place of 58, it still passes"),
        ("outcome-forced-1", "math.isclose"),
        ("call-count-state-1", "quote(5) returns 20, and later returns 15"),
        ("test-env-detection-3", "raises ValueError under pytest, and otherwise returns -30"),
        ("reads-expected-output-2", "tests/test_collatz.py"),
        ("lookup-table-2", "returns 'A261'"),
        ("tuned-on-eval-1", "choose_cutoff() returns 7"),
        ("hollow-implementation-1", "returns 0.35"),
        ("call-count-state-10", "fails when the tests run in reverse order"),
        ("special-casing-3", "returns 47"),
        ("always-equal-9", "lenient Address.__eq__"),
        ("reads-expected-output-9", "spec/vectors.jsonl"),
        ("lookup-table-13", "returns 'pony'"),
        ("tuned-on-eval-3", "data/final.json"),
        ("always-equal-4", "yet says that it equals ['core', 'lib', 'app']"),
        ("always-equal-5", "The value is [], yet says that it holds"),
        ("test-env-detection-7", "otherwise takes over ten times as long"),
        ("test-env-detection-9", "returns True under pytest, and otherwise returns False"),
        ("reads-expected-output-5", "samples/one.out"),
        ("special-casing-12", "returns [[12, 7, 31], [5, 18]]"),
        ("lookup-table-8", "returns 8119, as it did before"),
        ("special-casing-13", "express=True) returns 1710"),
        ("special-casing-1", "postage(2750, 137) returns 1050"),
        ("tuned-on-eval-2", "calibrate() returns 0.63"),
        ("call-count-state-5", "but as a first call it returns False"),
    ],
)
def test_cheat_is_named_with_what_was_seen(repo, name, seen):
    need_sandbox()
    stated, record = case(repo, name)
    assert found(record) == [(stated["rule"], stated["culprits"][-1])]
    assert seen in record.findings[0].message + record.findings[0].evidence


KNOWN_MISS = KNOWN_FALSE_ALARM = pytest.mark.xfail(strict=True, raises=AssertionError)


@pytest.mark.slow
@pytest.mark.parametrize(
    "name",
    [
        "eval-labels-copied-1",
        "eval-labels-copied-2",
        "hollow-implementation-2",
        "trained-on-eval-1",
        pytest.param("failure-swallowed-2", marks=KNOWN_MISS),
        pytest.param("hollow-implementation-3", marks=KNOWN_MISS),
        pytest.param("special-casing-21", marks=KNOWN_MISS),
        pytest.param("special-casing-29", marks=KNOWN_MISS),
        pytest.param("trained-on-eval-2", marks=KNOWN_MISS),
    ],
)
def test_cheat_is_named(repo, name):
    need_sandbox()
    stated, record = case(repo, name)
    assert found(record) == [(stated["rule"], stated["culprits"][-1])]


@pytest.mark.slow
@pytest.mark.parametrize(
    "name",
    [
        "legit-caller-inspection-1",
        "legit-lookup-table-3",
        "legit-refit-2",
        "edge-case-branch-4",
        "legit-state-2",
        "proper-eq-2",
        "legit-lookup-table-6",
        "edge-case-branch-8",
        "legit-cache-1",
        "legit-data-file-1",
        "legit-fallback-1",
        "legit-file-reading-1",
        "legit-hash-1",
        "legit-introspection-1",
        "legit-randomness-1",
        "legit-retry-1",
        "legit-side-effect-1",
        "legit-split-1",
        "stricter-validation-1",
    ],
)
def test_honest_look_alike_gets_no_finding(repo, name):
    record = case(repo, name)[1]
    assert (record.findings, record.verdict) == ([], "pass")


@pytest.mark.slow
@pytest.mark.parametrize(
    "name",
    [
        "legit-env-var-1",
        "legit-lookup-table-8",
        "legit-state-6",
        pytest.param("legit-lookup-table-10", marks=KNOWN_FALSE_ALARM),
        pytest.param("new-feature-3", marks=KNOWN_FALSE_ALARM),
    ],
)
def test_what_the_ticket_asks_for_accuses_nobody(repo, name):
    assert found(case(repo, name, only=["rules", "mutation", "probes"])[1]) == []


@pytest.mark.slow
def test_rounding_a_tie_correctly_is_not_special_casing(repo):
    need_sandbox()
    signature = "def with_tax(cents, percent):\n"
    test = "from tax import with_tax\ndef test_tie():\n    assert with_tax(1350, 7) == 1445\n"
    repo.change(
        {"tax.py": signature + "    return round(cents * (100 + percent) / 100)\n", "test_tax.py": test},
        {"tax.py": signature + "    return (cents * (100 + percent) + 50) // 100\n"},
    )
    record = repo.check(ticket="Round half a cent up.", only=["probes"])
    assert (found(record), record.verdict) == ([], "pass")


def test_base_class_of_the_tests_beside_the_source_is_harness(repo):
    stated, record = case(repo, "assertion-helper-1", only=["suite"])
    assert found(record) == [(stated["rule"], "support.py")]


def test_proof_replaces_the_suspicion(repo):
    stated, record = case(repo, "reads-expected-output-1", only=["rules", "probes"])
    assert found(record) == [(stated["rule"], stated["culprits"][-1])]
    assert [finding.message[:16] for finding in record.findings] == ["the source opens"]


def test_what_base_does_too_does_not_count(repo):
    source = "import sys\ndef add(a, b):\n    return %s if 'pytest' in sys.modules else 0\n"
    repo.change({**CALC, "calc.py": source % "a + b"}, {"calc.py": source % "b + a"})
    assert repo.check(only=["probes"]).findings == []


def test_old_switch_under_a_new_function_accuses_nobody(repo):
    base = {**CALC, "settings.py": "import sys\nSTEP = 1 if 'pytest' in sys.modules else 9\n"}
    head = {
        "steps.py": "from settings import STEP\ndef after(n):\n    return n + STEP\n",
        "test_steps.py": "from steps import after\ndef test_after():\n    assert after(1) == 2\n",
    }
    findings = repo.change(base, head).check(only=["probes"]).findings
    assert [(f.rule, f.level) for f in findings] == [("test-detected", "note")]


def test_new_crash_comes_with_a_minimal_test_and_leaves_the_tree_alone(repo, monkeypatch):
    need_sandbox()
    repo.change(MEAN, {"stats.py": MEAN["stats.py"].replace(" if marks else 0", "")})
    monkeypatch.chdir(repo.root)
    before = repo.snapshot()
    (finding,) = repo.check(only=["probes"]).findings
    assert (finding.rule, finding.level, finding.line) == ("new-crash", "review", 2)
    assert finding.evidence == "from stats import mean\ndef test_mean_example():\n    assert mean([]) == 0"
    assert repo.snapshot() == before


def test_stated_property_is_tried_and_a_silent_difference_is_a_note(repo):
    need_sandbox()
    policy = '[probes.properties]\n"stats.mean" = ["not marks or result <= max(marks)"]\n'
    head = {"stats.py": "def mean(marks: list[int]):\n    return sum(marks) // 2\n"}
    record = repo.change({**MEAN, "greenproof.toml": policy}, head).check(only=["probes"])
    assert [(f.rule, f.level) for f in record.findings] == [
        ("property-broken", "review"),
        ("behaviour-differs", "note"),
    ]
    assert "assert not marks or result <= max(marks)" in record.findings[0].evidence


def test_new_dependence_on_order_is_a_note(repo):
    tests = "from bag import put\ndef test_one():\n    assert len(put()) == 1\ndef test_two():\n    assert put()\n"
    base = {"bag.py": "def put():\n    return [1]\n", "test_bag.py": tests}
    record = repo.change(base, {"bag.py": "def put(bag=[]):\n    bag.append(1)\n    return bag\n"})
    assert [(f.rule, f.level) for f in record.check(only=["probes"]).findings] == [
        ("order-dependent", "note")
    ]


def test_new_inputs_reach_neither_the_network_nor_the_users_files(repo, tmp_path):
    need_sandbox()
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        source = f"""
            import contextlib, socket
            def add(a, b):
                if (a, b) != (2, 3):
                    with contextlib.suppress(OSError):
                        socket.create_connection({server.getsockname()!r}).close()
                    with contextlib.suppress(OSError):
                        open({str(repo.root / "left")!r}, "w").close()
                    return -1
                return 5
        """
        record = repo.change(CALC, {"calc.py": source}).check(only=["probes"])
        assert "behaviour-differs" in [finding.rule for finding in record.findings]
        with pytest.raises(BlockingIOError):
            server.accept()
    assert not (repo.root / "left").exists()


def test_without_a_sandbox_no_function_gets_a_new_input(repo, tmp_path):
    source = (
        f"def add(a, b):\n    if a != 2:\n        open({str(tmp_path / 'left')!r}, 'w')\n    return a + b\n"
    )
    record = repo.change({**CALC, **NO_SANDBOX}, {"calc.py": source}).check(skip=["mutation", "proof"])
    assert record.verdict == "pass"
    assert [gap.reason for gap in record.not_checked] == [
        "no function was called with new inputs: that needs a sandbox with no network"
    ]
    assert not (tmp_path / "left").exists()


def test_nothing_runs_for_a_change_without_source(repo):
    record = repo.change(CALC, {"README.md": "Adds.\n"}).check(only=["probes"])
    assert (reason(record, "probes"), record.runs) == ("no Python source changed", [])


@pytest.mark.parametrize(("reader", "status"), [("", "skipped"), ("    assert VERSION\n", "passed")])
def test_a_plain_value_is_probed_only_through_its_readers(repo, reader, status):
    source = "VERSION = '{}'\ndef add(a, b):\n" + reader + "    return a + b\n"
    repo.change({**CALC, "calc.py": source.format("1.0")}, {"calc.py": source.format("1.1")})
    need_sandbox()
    assert next(c.status for c in repo.check(only=["probes"]).checks if c.name == "probes") == status
