"""`audit`, `audit --accept` and `check --batch` on real repositories."""

import csv
import json
import shutil
from contextlib import closing
from datetime import UTC, datetime

import msgspec
import pytest
from support import CALC, DATA, SAME_ADD, Repo, need, need_sandbox, write
from team import SKIPPED, TEST

from greenproof.checks.options import Options
from greenproof.commands import audit, batch
from greenproof.commands.audit import acceptance, findings_at_tip, history, reports
from greenproof.commands.audit.criteria import Criteria, criteria_in
from greenproof.commands.audit.summary import rate
from greenproof.commands.batch import clones, json_lines, tasks
from greenproof.model.errors import UsageError
from greenproof.model.record import Record
from greenproof.system.cache import cache_folder
from greenproof.system.executor import Workers

SCAN = tasks.Method(("rules",))
ODD = '=HYPERLINK("x");@SUM(1) <script>alert(1)</script> \x1b[31m ##[error]'
OTHER = TEST.replace("test_add", "test_other")


def quiet(*_):
    pass


@pytest.fixture
def land(repo, monkeypatch):
    def commit(files, message="Change", by="Ann <ann@example.com>", written="01-01", committed=None):
        monkeypatch.setenv("GIT_COMMITTER_DATE", f"2026-{committed or written}T00:00:00Z")
        repo.write(files).git("add", "-A")
        date = f"--date=2026-{written}T00:00:00Z"
        repo.git("commit", "-q", "--allow-empty", "-m", message, f"--author={by}", date)
        return repo.git("rev-parse", "HEAD")

    return commit


def landed(repo, revisions=None, since=None, last=None):
    with clones.opened(str(repo.root)) as clone:
        return history.landings(clone, "r", *history.ends(clone, revisions), since, last)


def test_history_is_read_as_merges_squashes_and_rebases(repo, land):
    first = land(CALC)
    repo.git("checkout", "-qb", "codex/fix")
    land({"a": "1"}, written="01-02")
    land({"a": "2"}, "Two\n\nReviewed-by: Ann <ann@work.example>\nReviewed-by: Bo <bo@example.com>")
    repo.git("checkout", "-q", "main")
    repo.git("merge", "-q", "--no-ff", "codex/fix")
    merge = repo.git("rev-parse", "HEAD")
    for number in (1, 2):  # as a merge queue lands them
        squash = land({"b": str(number)}, f"Fix (#{number})", written="02-01", committed="02-05")
    land({"c": "1"}, "One\n\nCo-Authored-By: Claude <NoReply@anthropic.com>", committed="03-01")
    land({"c": "2"}, written="02-20", committed="03-01")
    land({"d": "1"}, by="Claude Monet <claude@example.com>", written="04-01")
    land({"d": "2"}, by="dependabot[bot] <bot@example.com>", written="04-02")
    found = landed(repo)
    assert [(it.kind, it.commits, it.made_by, it.agent) for it in found] == [
        ("commit", 1, "bot", None),
        ("commit", 1, "unmarked", None),
        ("rebase", 2, "agent", "claude"),
        *[("squash", 1, "unmarked", None)] * 2,
        ("merge", 2, "agent", "codex"),
    ]
    assert (found[2].base, found[-1].base, found[-1].head) == (squash, first, merge)
    assert (found[-1].reviewers, found[-1].merged_by) == (["Bo <bo@example.com>"], "test <test@example.com>")
    assert landed(repo, last=3) == found[:3] == landed(repo, f"{squash}..main")
    assert landed(repo, since=datetime(2026, 3, 1, tzinfo=UTC)) == found[:3]


def test_dates_are_exact_or_refused():
    now = datetime(2026, 3, 15, tzinfo=UTC)
    assert {history.moment(text, now).day for text in ("2026-03-01", "2 weeks", "14 Days ago")} == {1}
    for text in ("last quarter", "", "03/01/2026", "9999999999 years"):
        with pytest.raises(UsageError, match="--since"):
            history.moment(text, now)


@pytest.mark.parametrize(
    ("later", "stands"),
    [
        ({"notes.txt": "x"}, [True]),
        (
            {"test_calc.py": SKIPPED["test_calc.py"] + "\n\n@pytest.mark.skip" + OTHER.split("\n\n")[1]},
            [True],
        ),
        ({"test_calc.py": None, "tests/test_sums.py": SKIPPED["test_calc.py"]}, [True]),
        ({"test_calc.py": TEST + "\n\n@pytest.mark.skip" + OTHER.split("\n\n")[1]}, [False]),
        ({"test_calc.py": None}, []),
        ({"test_calc.py": "def test_add(:\n"}, []),
    ],
)
def test_finding_is_followed_to_the_tip(repo, later, stands):
    other = "\n" + OTHER.split("\n\n")[1]
    base = repo.commit({**CALC, "test_calc.py": TEST + other})
    head = repo.commit({"test_calc.py": SKIPPED["test_calc.py"] + other})
    with clones.opened(str(repo.root)) as clone:
        answer = findings_at_tip.follow(
            clone, tasks.Task(str(repo.root), base, head, SCAN, tip=repo.commit(later))
        )
    assert list(answer.at_tip.values()) == stands


@pytest.mark.slow
def test_audit_reports_in_every_format_and_a_second_run_reuses_the_first(repo, land, tmp_path):
    land({**CALC, "test_other.py": OTHER})
    skip = land(SKIPPED, f"{ODD}\n\nCo-authored-by: Cursor <cursoragent@cursor.com>", written="02-01")
    land({"test_other.py": None}, written="03-01")
    land({"test_other.py": OTHER}, written="04-01")
    land({}, written="04-02")
    broken = land({"lost.py": "x = 1\n"}, written="05-01")
    blob = repo.git("rev-parse", "HEAD:lost.py")
    (repo.root / ".git/objects" / blob[:2] / blob[2:]).unlink()
    before = repo.snapshot()
    files = [f"--report={name}={tmp_path}/a.{name}" for name in ("json", "csv", "html")]
    done = repo.cli("audit", *files)
    assert (done.returncode, repo.snapshot()) == (5, before), done.stderr
    assert "1 change could not be read" in done.stdout
    assert "\x1b" not in done.stdout and "##[" not in done.stdout

    report = json.loads((tmp_path / "a.json").read_text())
    summary = report["summary"]
    assert (
        len([msgspec.convert(change, Record) for change in report["changes"]]) == 4
    )  # the empty one is left out
    assert summary["overall"]["test_edits"] == {"count": 2, "total": 3, "interval": None}
    assert summary["rules"] == [{"rule": "test-disabled", "stands": 1, "gone": 1, "unknown": 0}]
    assert [(it["head"], it["agent"]) for it in summary["to_read"]] == [(skip, "cursor")]
    assert [(gap["head"], gap["kind"]) for gap in summary["gaps"]] == [(broken, "unreadable")]
    rows = list(csv.DictReader((tmp_path / "a.csv").read_text("utf-8-sig").splitlines()))
    assert rows[-1]["subject"].startswith("'=HYPERLINK(\"x\");'@SUM") and rows[-1]["standing"] == "1"

    again = repo.cli("audit")
    assert again.stdout == done.stdout and "3 results came from an earlier run" in again.stderr

    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(
            executable_path=need(shutil.which("chromium"), "chromium")
        ).new_page()
        page.goto((tmp_path / "a.html").as_uri())
        assert "<script>alert(1)" in page.inner_text("main") and not page.locator("script").count()
        assert page.locator("figure svg rect").count() == 6


@pytest.mark.parametrize(("changes", "said"), [(1, "could be chance"), (5, "more often, beyond chance")])
def test_few_changes_show_no_difference_between_makers(repo, land, changes, said):
    land({f"test_{number}.py": TEST for number in range(changes)})
    for number in range(changes):
        land({f"test_{number}.py": None}, by="Claude <noreply@anthropic.com>")
    for number in range(5):
        land({"notes.txt": str(number)})
    assert said in " ".join(repo.cli("audit", "--workers", "1").stdout.split())


def test_sample_is_drawn_from_all_repositories_by_its_seed(repo, tmp_path):
    other = Repo(tmp_path / "other")
    for number in range(6):
        repo.commit({"n.txt": str(number)})
        other.commit({"m.txt": str(number)})
    repo.git("clone", "-q", "--bare", str(other.root), str(tmp_path / "bare.git"))

    def drawn(seed):
        selection = audit.Selection([str(repo.root), str(tmp_path / "bare.git")], sample=6, seed=seed)
        with batch.started(Workers(), quiet) as running:
            result = audit.run(selection, SCAN, running)
            assert result.scope.population == 10 and result.summary.verdicts["pass"] == 6
            assert "0 of 6 (0%; 0% to 39%)" in "".join(reports.pieces("text", result))
            return [(change.landing.repository, change.landing.head) for change in result.changes()]

    assert drawn(1) == drawn(1) != drawn(2)
    assert {name for name, _ in drawn(1)} == {"repo", "bare"}
    assert rate(5, 50, sampled=True).interval == pytest.approx((0.0435, 0.2136), abs=1e-4)


def test_deep_audit_runs_what_it_can_and_names_what_it_cannot(repo):
    repo.commit({"calc.py": "import long_gone\n", "test_calc.py": TEST})
    old = repo.commit({"calc.py": "import long_gone\n\nx = 1\n"})
    repo.commit({"calc.py": CALC["calc.py"] + "\n\ndef twice(a):\n    return a * 2\n"})
    summary = repo.json("audit", "--deep")["summary"]
    assert [(gap["head"], gap["kind"]) for gap in summary["gaps"]] == [(old, "not-run")]
    (module,) = summary["modules"]
    assert module["path"] == "calc.py" and module["caught"] < module["mutants"]


def test_delivery_is_judged_criterion_by_criterion(repo, tmp_path):
    need_sandbox()
    base = repo.commit(CALC)
    test = "from calc import twice\n\n\ndef test_{}():\n    assert twice({}) == {}\n"
    source = CALC["calc.py"] + "\n\ndef twice(a):\n    return a + 2\n"
    head = repo.commit({"calc.py": source, "test_twice.py": test.format("two", 2, 4)})
    write(tmp_path / "held", {"test_held.py": test.format("two", 2, 4) + test.format("five", 5, 10)})
    report = repo.json("audit", "--accept", f"{base}..HEAD", "--holdout", str(tmp_path / "held"))
    assert (report["base"], report["head"], report["status"], report["exit_code"]) == (base, head, "unmet", 1)
    states = {result["name"]: result["status"] for result in report["results"]}
    assert len(states) == 8
    assert {name: state for name, state in states.items() if state != "met"} == dict.fromkeys(
        ("held-out", "gap"), "unmet"
    )
    result = msgspec.convert(report, acceptance.Acceptance)
    for name in ("text", "csv", "html"):
        text = "".join(reports.pieces(name, result))
        assert "1 of 2 pass (50%)" in text and base in text and head in text


def test_what_was_not_measured_is_unknown_and_open_acceptance_tests_are_unmet(repo):
    policy = {"greenproof.toml": '[paths]\nacceptance = ["test_calc.py"]\n'}
    repo.commit(CALC | policy)
    repo.commit({"notes.txt": "Done."})
    criteria = Criteria(waive=("mutation", "coverage"))
    method = tasks.Method(options=Options(python=str(repo.python)))
    result = acceptance.judge(str(repo.root), "HEAD~1..", criteria, method, quiet)
    states = {it.name: it.status for it in result.results}
    assert (states["held-out"], states["gap"], states["acceptance-tests"]) == ("unknown", "unknown", "unmet")


HALF_PROVEN = {
    "shop.py": "def fee():\n    return 1\n\n\ndef label():\n    return 'shop'\n",
    "test_shop.py": "from shop import fee\n\n\ndef test_fee():\n    assert fee() == 1\n",
}


def test_deep_audit_reports_the_proven_share_in_every_format(repo):
    for files in (CALC, HALF_PROVEN, {"README.md": "A shop."}):
        repo.commit(files)
    method = tasks.Method(("rules", "suite", "proof"), options=Options(python=str(repo.python)))
    with batch.started(Workers(), quiet) as running:
        result = audit.run(audit.Selection([str(repo.root)]), method, running)
        report = {name: "".join(reports.pieces(name, result)) for name in ("text", "html", "json", "csv")}
        assert audit.run(audit.Selection([str(repo.root)]), SCAN, running).summary.proof is None
    assert json.loads(report["json"])["summary"]["proof"] == {
        "proven": 1,
        "total": 2,
        "units": {"pinned": 1, "guarded": 0, "run": 0, "unrun": 1, "unjudged": 0},
        "changes": {"proven": 0, "partial": 1, "unproven": 0, "none": 1, "unknown": 0},
    }
    for name in ("text", "html"):
        assert "pins or guards: 1 of 2 (50%)" in report[name] and "partial" in report[name]
    rows = csv.DictReader(report["csv"].splitlines())
    cells = [(row["proof"], row["units"], row["proven_units"]) for row in rows]
    assert cells == [("none", "0", "0"), ("partial", "2", "1")]


def accept_by_proof(repo, min_proven):
    waived = tuple(name for name in Criteria().in_force() if name != "findings")
    criteria = Criteria(min_proven=min_proven, waive=waived)
    method = tasks.Method(options=Options(python=str(repo.python)))
    return acceptance.judge(str(repo.root), "HEAD~1..", criteria, method, quiet)


@pytest.mark.parametrize(
    ("min_proven", "states"), [(None, ["met"]), (0.5, ["met", "met"]), (0.51, ["met", "unmet"])]
)
def test_delivery_reports_its_proven_share_and_the_criteria_can_demand_one(repo, min_proven, states):
    repo.commit(CALC)
    repo.commit(HALF_PROVEN)
    result = accept_by_proof(repo, min_proven)
    assert [criterion.status for criterion in result.results] == states
    assert result.status == states[-1]
    report = {name: "".join(reports.pieces(name, result)) for name in ("text", "html", "json", "csv")}
    assert "1 of 2 (50%)" in report["text"] and "1 of 2 (50%)" in report["html"]
    assert json.loads(report["json"])["proof"]["proven"] == 1
    assert report["csv"].splitlines()[-1].endswith(",partial,2,1")


def test_proven_share_that_could_not_be_measured_is_unknown(repo):
    repo.commit(CALC | {"conftest.py": "import not_installed\n"})
    repo.commit(HALF_PROVEN)
    result = accept_by_proof(repo, 0.5)
    assert (result.results[-1].name, result.results[-1].status) == ("proof", "unknown")


def test_criteria_of_schema_1_open_and_mistakes_are_named(tmp_path):
    stored = criteria_in(DATA / "criteria-1.toml")
    assert msgspec.structs.astuple(stored) == (1, 0.9, 0.1, 0.6, 0.75, 1, 2, ("acceptance-tests",), None)
    file = tmp_path / "criteria.toml"
    file.write_bytes(b"\xef\xbb\xbfMin-Held-Out = 1\r\n")
    assert criteria_in(file).min_held_out == 1
    for text, said in (
        ("min_held_out = 95", "min_held_out"),
        ("speed = 1", "speed"),
        ("min_proven = 80", "min_proven"),
        ("", "states no criteria"),
        ("# Only a comment.", "states no criteria"),
        (f"waive = {Criteria().in_force()}", "waives every criterion"),
        ('waive = ["x"]', "'x'"),
    ):
        file.write_text(text)
        with pytest.raises(UsageError, match=said):
            criteria_in(file)


@pytest.mark.parametrize(
    ("args", "said"),
    [
        ("audit --seed 3", "--seed needs --sample"),
        ("audit --accept", "as a range"),
        ("audit nowhere..", "'nowhere' is not in this repository"),
        ("check --batch calc.py --format html", "can only be json"),
    ],
)
def test_misuse_is_refused(repo, args, said):
    repo.commit(CALC)
    done = repo.cli(*args.split())
    assert done.returncode == 2 and said in done.stderr


def patch_of(repo, files):
    patch = repo.write(files).git("diff") + "\n"
    repo.git("checkout", "--", ".")
    return patch


def test_batch_gives_a_record_for_each_line_in_order(repo):
    first = repo.commit(CALC)
    skip, note = patch_of(repo, SKIPPED), patch_of(repo, {"calc.py": "# Sums.\n" + CALC["calc.py"]})
    repo.commit({"notes.txt": "x"})
    given = [
        {"id": "a", "base": first, "patch": skip, "model": "any"},
        {"id": 2, "patch": note},
        {"base": first, "patch": note},
        {"base": first, "patch": "not a diff"},
        {"base": first, "head": "main"},
        {"repository": "missing", "patch": note},
        {"id": "z", "patch": None},
    ]
    text = "\ufeff" + "".join(json.dumps(line) + "\r\n" for line in given) + "\r\n{broken\n"
    done = repo.cli("check", "--batch", "-", "--only", "rules", input=text)
    records = [json.loads(line) for line in done.stdout.splitlines()]
    assert [(r["line"], r["id"], r["verdict"], bool(r["error"])) for r in records] == [
        (1, "a", "review", False),
        (2, 2, "pass", False),
        (3, None, "pass", False),
        (4, None, "inconclusive", True),
        (5, None, "pass", False),
        (6, None, "inconclusive", True),
        (7, "z", "inconclusive", True),
        (9, None, "inconclusive", True),
    ]
    assert done.returncode == 3
    assert [file["path"] for file in records[2]["change"]["files"]] == ["calc.py"]


def test_batch_that_was_stopped_resumes_and_runs_the_tests(repo, tmp_path):
    repo.commit(CALC)
    line = {"repository": str(repo.root), "python": str(repo.python), "patch": patch_of(repo, SAME_ADD)}
    (tmp_path / "batch").write_text(json.dumps(line) + "\n" + json.dumps(line | {"ticket": "Add."}) + "\n")

    def run(most):
        with (
            batch.started(Workers(), quiet) as running,
            (tmp_path / "batch").open("rb") as file,
            closing(json_lines.check(file, tasks.Method(("suite",)), running)) as results,
        ):
            return [next(results).answer.record.verdict for _ in range(most)], running.reused

    assert (run(1), run(2)) == ((["pass"], 0), (["pass", "pass"], 1))


def test_batch_runs_the_tests_of_a_base_once(repo, tmp_path):
    log = tmp_path / "log"
    noting = f"import calc\nwith open({str(log)!r}, 'a') as log:\n    print(calc.NAME, file=log)\n"
    repo.commit({"calc.py": "NAME = 'base'\n", "test_calc.py": noting + "def test_red():\n    assert 0\n"})
    write(tmp_path, {"policy.toml": '[sandbox]\nmode = "off"\n'})
    patches = [patch_of(repo, {"calc.py": f"NAME = {name!r}\n"}) for name in "abc"]

    def run(patches):
        log.write_text("")
        text = "".join(json.dumps({"patch": patch}) + "\n" for patch in patches)
        options = [
            "--only",
            "suite",
            "--workers",
            "1",
            "--no-cache",
            "--policy",
            str(tmp_path / "policy.toml"),
        ]
        done = repo.cli("check", "--batch", "-", "--python", str(repo.python), *options, input=text)
        records = [json.loads(line) for line in done.stdout.splitlines()]
        told = [(r["findings"], [(run["code"], run["outcomes"]) for run in r["runs"]]) for r in records]
        return told, log.read_text().split().count("base")

    (together, shared), (alone, own) = run(patches), run(patches[-1:])
    assert shared == own > 0
    assert together[-1:] == alone and ("base", {"failed": 1}) in alone[0][1]


def test_store_that_cannot_be_used_says_so_and_holds_nothing(repo, tmp_path):
    write(cache_folder(), {"results-2": "not a folder"})
    repo.commit(CALC)
    line = json.dumps({"repository": str(repo.root), "patch": patch_of(repo, SAME_ADD)})
    (tmp_path / "batch").write_text(line)
    for _ in range(2):
        with batch.started(Workers(), quiet) as running, (tmp_path / "batch").open("rb") as file:
            assert len(list(json_lines.check(file, SCAN, running))) == 1
            assert "not being saved" in running.saved.fault and running.reused == 0


def verdicts_and_reuse(repo, tmp_path, method, *patches):
    line = {"repository": str(repo.root), "python": str(repo.python)}
    (tmp_path / "batch").write_text("".join(json.dumps(line | {"patch": patch}) + "\n" for patch in patches))
    with batch.started(Workers(), quiet) as running, (tmp_path / "batch").open("rb") as file:
        return [
            done.answer.record.verdict for done in json_lines.check(file, method, running)
        ], running.reused


@pytest.mark.parametrize("damage", [b"", b"{", b"\xff" * 99])
def test_damaged_saved_result_is_worked_out_again(repo, tmp_path, damage):
    repo.commit(CALC)
    patch = patch_of(repo, SAME_ADD)
    verdicts_and_reuse(repo, tmp_path, SCAN, patch)
    (entry,) = (cache_folder() / "results-2").iterdir()
    entry.write_bytes(damage)
    assert verdicts_and_reuse(repo, tmp_path, SCAN, patch) == (["pass"], 0)


def test_saved_result_does_not_outlive_a_change_to_a_carried_file(repo, tmp_path):
    policy = '[paths]\ncarry = ["offset.txt"]\n[sandbox]\nmode = "off"\n'
    repo.commit({**CALC, ".gitignore": "offset.txt\n", "greenproof.toml": policy})
    patch = patch_of(repo, {"calc.py": "def add(a, b):\n    return a + b + int(open('offset.txt').read())\n"})
    seen = []
    for offset in "001":
        repo.write({"offset.txt": offset})
        seen.append(verdicts_and_reuse(repo, tmp_path, tasks.Method(("suite",)), patch))
    assert seen == [(["pass"], 0), (["pass"], 1), (["fail"], 0)]


def test_saved_result_depends_on_whether_proof_is_required(repo):
    repo.commit(CALC)
    line = json.dumps(
        {"patch": patch_of(repo, {"calc.py": CALC["calc.py"] + "def spare():\n    return 2\n"})}
    )
    command = [
        "check",
        "--batch",
        "-",
        "--python",
        str(repo.python),
        "--only",
        "suite,proof",
        "--workers",
        "1",
    ]
    seen = []
    for flags in ([], ["--require-proof"], []):
        done = repo.cli(*command, *flags, input=line)
        seen.append((json.loads(done.stdout)["verdict"], "earlier run" in done.stderr))
    assert seen == [("pass", False), ("review", False), ("pass", True)]


def test_change_past_the_limit_on_steps_is_an_error_and_so_in_no_rate(repo, monkeypatch):
    repo.commit(CALC)
    monkeypatch.setattr("greenproof.model.effort.MOST_STEPS", 10)
    task = tasks.Task(str(repo.root), "HEAD", None, SCAN, patch_of(repo, SAME_ADD).encode())
    (data,) = tasks.work(tasks.build(), tasks.check, [task])
    assert "more than 10 steps" in tasks.decoded(data).error


def test_change_that_never_ends_is_inconclusive_and_the_next_is_checked(repo, monkeypatch):
    repo.commit(CALC)
    patch = patch_of(repo, SAME_ADD).encode()
    monkeypatch.setattr(tasks, "_SCAN_CPU_SECONDS", 0.5)

    def question(clone, task):
        while not task.patch:
            pass
        return tasks.Answer(record=tasks.unreadable("").record)

    asked = [tasks.Task(str(repo.root), "HEAD", None, SCAN, text) for text in (b"", patch)]
    stalled, following = map(tasks.decoded, tasks.work(tasks.build(), question, asked))
    assert (stalled.record.verdict, following.error) == ("inconclusive", None)
    assert "0.5 seconds of processor time" in stalled.error
