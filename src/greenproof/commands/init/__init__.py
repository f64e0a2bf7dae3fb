"""`init`: looks at a repository, and works out the files and the steps that turn greenproof into a gate."""

import json
import shutil
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from greenproof.commands.init import agents, ci, history, owners
from greenproof.commands.init.draft import Draft, template
from greenproof.edits.view import ChangeView
from greenproof.inputs.sources import disk
from greenproof.model.change import Blob, Change, ancestors
from greenproof.model.errors import UsageError
from greenproof.model.policy import POLICY_FILE, Policy, find_policy
from greenproof.model.progress import Progress
from greenproof.system.git import Repository

_ACCEPTANCE = ("acceptance", "acceptance_tests", "acceptance-tests")
_COMMITS_SEARCHED = 200  # for signs of an agent


@dataclass(frozen=True)
class Wishes:
    """None and empty mean: work it out."""

    owners: Sequence[str] = ()
    agents: Sequence[str] = ()
    forge: str | None = None
    source: str | None = None
    advisory: bool = False
    weekly_audit: bool = False


@dataclass(frozen=True)
class Plan:
    draft: Draft
    past: list[str]  # what the last commits would have got
    steps: list[str]  # what is left for a person


def plan(folder: Path, wishes: Wishes, progress: Progress) -> Plan:
    given, origin = owners.spelled(wishes.owners), ci.origin_of(wishes.source)
    with closing(Repository.around(folder)) as repository:
        draft = Draft(repository.root)
        born = repository.commit("HEAD")
        files = _files(repository, born)
        policy = _add_policy(draft, files, wishes.advisory)
        forge = wishes.forge or ci.forge_of(draft, repository.setting("remote.origin.url") or "")
        own = [policy.path or POLICY_FILE]
        if forge == "github":
            ci.add_workflows(draft, origin)
            own.append(ci.WORKFLOW)
        elif forge == "gitlab":
            ci.add_pipeline(draft, origin)
            own.append(ci.PIPELINE)
        if wishes.weekly_audit:
            if forge == "none":
                raise UsageError("--weekly-audit needs --ci github or gitlab; nothing was written")
            ci.add_audit(draft, origin, forge)

        recent = repository.log(f"-n{_COMMITS_SEARCHED}", born) if born else []
        # Cursor and Copilot read Claude Code's settings too.
        names = [
            name for name in wishes.agents or agents.in_use(draft, recent) or ["claude"] if name != "none"
        ]
        for name in names:
            agents.add_hooks(draft, name)
            own.append(agents.AGENTS[name].settings)
        agents.add_instructions(draft, names)

        view = ChangeView(Change("files", files, files, files), policy)
        found = given
        if forge != "none" or given:
            found = owners.add(draft, view, "gitlab" if forge == "gitlab" else "github", given, own)
        commits = repository.log(f"-n{history.COMMITS}", "--first-parent", born) if born else []
    past = list(history.replay(draft.root, commits, progress))
    steps = [*_ci_steps(draft, forge, origin), *_sign_off_steps(forge, found, policy), *_agent_steps(names)]
    if wishes.weekly_audit and forge == "gitlab":
        steps.append("For the audit, add a weekly schedule for the default branch under Pipeline schedules.")
    return Plan(draft, past, [*steps, _mode(policy, wishes.advisory)])


def _files(repository: Repository, commit: str | None) -> dict[str, Blob]:
    new = (
        path
        for path in repository.untracked()
        if not any(disk.is_debris(repository.root / f) for f in ancestors(path) if f)
    )
    files = {path: blob for path in new if (blob := disk.read_file(repository.root / path))}
    return {**(repository.tree(commit) if commit else {}), **files}


def _add_policy(draft: Draft, files: dict[str, Blob], advisory: bool) -> Policy:
    def on_disk() -> Policy:
        texts = {name: draft.read(name) for name in (POLICY_FILE, "pyproject.toml")}
        return find_policy(
            {name: Blob.of(t.encode(errors="replace")) for name, t in texts.items() if t is not None}
        )

    if on_disk().path is None:
        folders = {folder for path in files for folder in ancestors(path) if "test" in folder.lower()}
        acceptance = sorted(f"/{folder}/" for folder in folders if folder.rpartition("/")[2] in _ACCEPTANCE)
        enforce = "nothing" if advisory else "review"
        text = template(POLICY_FILE, enforce=enforce, acceptance=json.dumps(acceptance, ensure_ascii=False))
        draft.put(POLICY_FILE, text, "the policy")
    return on_disk()


def _ci_steps(draft: Draft, forge: str, origin: ci.Origin) -> Iterator[str]:
    if forge == "none":
        yield "Commit these files to the default branch, and have your CI run `greenproof check`."
        return
    path = ci.WORKFLOW if forge == "github" else ci.PIPELINE
    if ci.Origin().action in (draft.read(path) or ""):
        yield (
            "CI cannot fetch greenproof yet: this copy does not say where it came from. "
            "Run `greenproof init --source OWNER/REPOSITORY@COMMIT` with the repository that holds it."
        )
    elif forge == "github" and origin.host != ci.Origin().host:
        yield f"GitHub runs only actions that it hosts: see that {origin.name} is there too."
    if path in draft.purposes:
        guess = ci.install_commands(draft).replace("\n", "; ")
        yield f"See that the job in {path} installs what your tests need. It guesses `{guess}`."
    yield (
        "Merge these files into the default branch. The policy and the owners count only from there, so "
        "this one change stays at `review`: merge it before you require the check."
    )
    if forge == "github":
        yield (
            "A pull request can edit its own workflow, so in Settings > Rules, for the default branch, "
            "require: a pull request; review from Code Owners; dismissal of stale approvals; and the status "
            "check `greenproof`. Let no agent's account bypass them."
        )
    else:
        yield (
            "A merge request can edit its own pipeline, so in Settings: protect the default branch and "
            "require Code Owner approval there; turn on `Pipelines must succeed`, with your other jobs in "
            "merge request pipelines too; and add a masked variable GREENPROOF_TOKEN, a token with only the "
            "read_api scope."
        )


def _sign_off_steps(forge: str, found: Sequence[str], policy: Policy) -> Iterator[str]:
    settings = policy.config.sign_off
    if not (settings.signers or settings.reviewers or (found and forge != "none")):
        by_review = "Run `greenproof init --owner @NAME`, or list" if forge != "none" else "List"
        yield f"Nobody can sign off yet. {by_review} an SSH key under sign_off.signers in {policy.path}."
    elif (
        forge == "github" and not settings.reviewers and any(not n.startswith("@") or "/" in n for n in found)
    ):
        yield (
            "A workflow's token cannot see who is in a team, or behind an address. List the people under "
            f"sign_off.reviewers in {policy.path}, or give the action a `token` that can."
        )


def _agent_steps(names: Sequence[str]) -> Iterator[str]:
    if names and not shutil.which("greenproof"):
        yield "Put `greenproof` on PATH wherever an agent runs, or its hooks will do nothing."
    if "codex" in names:
        yield "In Codex, open /hooks and trust the new hooks; it skips them until then."
    if "copilot" in names:
        yield "For Copilot's cloud agent, install greenproof in .github/workflows/copilot-setup-steps.yml."


def _mode(policy: Policy, advisory: bool) -> str:
    if policy.config.enforce == "nothing":
        return f'Advisory mode stops no merge. To enforce, set enforce = "review" in {policy.path}.'
    if advisory:
        return f'{policy.path} was left as it is. For advisory mode, set enforce = "nothing" there.'
    return f'Optional: to only report at first, and stop no merge, set enforce = "nothing" in {policy.path}.'
