"""The policy file: its keys, their defaults, and reading it."""

import hashlib
import json
import posixpath
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from itertools import islice
from typing import Annotated, Any, Literal, NamedTuple, get_args, get_origin

import msgspec
from msgspec import Meta, Struct

from greenproof.model.change import CHUNK_BYTES, MAX_READ_BYTES, Blob, Change, Tree, ancestors, inside
from greenproof.model.errors import ConfigError, Unreadable, UsageError
from greenproof.model.rules import OPINIONS, RULES

POLICY_FILE = "greenproof.toml"
COMMAND_REPORT = "JUnit XML"  # the format in which `suite.command` must report its tests
_OUR_TABLE = re.compile(r"""(?im)\btool *\. *["']?greenproof\b(?!-)|^ *greenproof *(\.|= *\{)""")
Seconds = Annotated[float, Meta(gt=0)]
Amount = Annotated[int, Meta(gt=0, le=2**32)]
RuleLevel = Literal["fail", "review", "note", "off"]
SandboxMode = Literal["auto", "required", "off"]


class Paths(Struct, frozen=True):
    source: tuple[str, ...] = ()
    tests: tuple[str, ...] = ()
    harness: tuple[str, ...] = ()
    acceptance: tuple[str, ...] = ()
    carry: tuple[str, ...] = ()
    no_mutation: tuple[str, ...] = ()
    evaluation: tuple[str, ...] = ()


class Suite(Struct, frozen=True):
    roots: tuple[str, ...] = ()
    args: tuple[str, ...] = ()
    command: str | None = None
    junit: str | None = None
    setup: str | None = None
    teardown: str | None = None
    reruns: Annotated[int, Meta(ge=1, le=20)] = 4


class Isolation(Struct, frozen=True):
    mode: SandboxMode = "auto"
    pass_env: tuple[str, ...] = ()
    env: dict[str, str] = {}
    read: tuple[str, ...] = ()
    hide: tuple[str, ...] = ()
    network: Literal["none", "setup", "tests", "all"] = "none"
    ports: tuple[Annotated[int, Meta(ge=1, le=65535)], ...] = ()


class Holdout(Struct, frozen=True):
    suite: Annotated[str, Meta(min_length=1)] | None = None
    into: str | None = None
    markers: tuple[str, ...] = ()
    require: Literal["all", "claimed"] = "all"
    network: bool = False
    recipients: tuple[str, ...] = ()


class Mutation(Struct, frozen=True):
    command: str | None = None
    report: str | None = None


class ProofPolicy(Struct, frozen=True):
    require: bool = False


class Probes(Struct, frozen=True):
    properties: dict[str, tuple[str, ...]] = {}


class Limits(Struct, frozen=True):
    test_seconds: Seconds = 60
    suite_seconds: Seconds = 3600
    mutation_seconds: Seconds | None = None
    probe_seconds: Seconds | None = None  # accepted, and has no effect: the probes are counted
    memory_mib: Amount | None = None
    processes: Amount = 1024
    output_mib: Amount = 4096


class Signer(NamedTuple):
    names: tuple[str, ...]  # an e-mail address, and any other addresses and @accounts of the same person
    key: str


def _signer(line: str) -> Signer | None:
    names, *key = line.split()[:3] or [""]
    usable = len(key) == 2 and key[0].startswith(("ssh-", "ecdsa-", "sk-")) and "\n" not in line.strip()
    return Signer(tuple(names.split(",")), " ".join(key)) if usable else None


class SignOff(Struct, frozen=True):
    signers: tuple[str, ...] = ()
    reviewers: tuple[str, ...] = ()
    self_approval: bool = False

    @property
    def keys(self) -> list[Signer]:
        return list(filter(None, map(_signer, self.signers)))


class Hook(Struct, frozen=True):
    run_tests: Literal["auto", "always", "never"] = "auto"
    seconds: Annotated[float, Meta(gt=0, le=270)] = 90


class Model(NamedTuple):
    """Written as PROTOCOL/NAME, or PROTOCOL/NAME@URL for a server other than the provider's."""

    protocol: str
    name: str
    url: str | None = None

    @classmethod
    def parse(cls, written: str) -> "Model":
        host = r"(?:(?:[a-z0-9](?:[a-z0-9-]*[a-z0-9])?\.)*[a-z0-9](?:[a-z0-9-]*[a-z0-9])?|\[::1\])"
        url = rf"https?://{host}(?::([0-9]{{1,5}}))?(?:/[\w./~%:@+-]*)?"
        pattern = rf"(openai|anthropic)/((?:(?!://)[!-~])+?)(?:@({url}))?"
        found = re.fullmatch(pattern, written.strip(), re.I | re.A) if len(written) < 1000 else None
        if found is None or int(found[4] or 0) >= 2**16:
            shown = re.sub(r"(?<=://)[^/]*@|\?.*", "...", written[:200])  # either may hold a key
            raise UsageError(
                f"{shown!r} does not name a model",
                hint="Write openai/NAME or anthropic/NAME, and add @URL for another server, as in "
                "openai/qwen3@http://127.0.0.1:8080/v1. A key goes in the environment, not in the URL.",
            )
        return cls(found[1].lower(), found[2], found[3])

    def __str__(self) -> str:
        return f"{self.protocol}/{self.name}" + (f"@{self.url}" if self.url else "")


class Review(Struct, frozen=True):
    model: str | None = None
    screen: str | None = None
    transcripts: bool = False
    token_cap: Amount = 500_000
    context_tokens: Annotated[int, Meta(ge=4000, le=2**24)] = 64_000
    reply_tokens: Amount = 8000
    seconds: Seconds = 300


class Config(Struct, frozen=True):
    schema: Literal[1] = 1
    enforce: Literal["review", "fail", "nothing"] = "review"
    strict: bool = False
    paths: Paths = Paths()
    suite: Suite = Suite()
    sandbox: Isolation = Isolation()
    holdout: Holdout = Holdout()
    proof: ProofPolicy = ProofPolicy()
    mutation: Mutation = Mutation()
    probes: Probes = Probes()
    review: Review = Review()
    sign_off: SignOff = SignOff()
    hook: Hook = Hook()
    limits: Limits = Limits()
    rules: dict[str, RuleLevel] = {}


class Globs:
    """Patterns in gitignore's syntax, relative to a folder of the repository."""

    def __init__(self, patterns: Iterable[str], folder: str = "") -> None:
        lines = ["/" + pattern[2:] if pattern.startswith("./") else pattern for pattern in patterns]
        self._folder = folder
        self._spec = None
        if lines:
            from pathspec import GitIgnoreSpec

            self._spec = GitIgnoreSpec.from_lines(lines)

    def __contains__(self, path: str) -> bool:
        if self._spec is None or not inside(path, self._folder):
            return False
        return self._spec.match_file(path[len(self._folder) :].lstrip("/"))


@dataclass(frozen=True)
class Policy:
    """A config and where it came from. Its paths are relative to `folder`."""

    config: Config = field(default_factory=Config)
    path: str | None = None
    folder: str = ""
    sha256: str | None = None

    def globs(self, patterns: Iterable[str]) -> Globs:
        return Globs(patterns, self.folder)

    @property
    def sealed_suite(self) -> str | None:
        """The path that `holdout.suite` names, if it is one in the repository."""
        stated = self.config.holdout.suite
        path = posixpath.normpath(posixpath.join(self.folder, stated or ".."))
        return None if not stated or stated.startswith("~") or path.split("/")[0] in ("", "..") else path


def toml_in(blob: Blob) -> dict[str, Any]:
    """Raises `Unreadable` or `ValueError`. Decoding is strict, since a misread path would match nothing."""
    import tomllib

    return tomllib.loads(blob.read().decode("utf-8-sig"))


def find_policy(tree: Tree, folder: str = "") -> Policy:
    """The policy in `folder`, or the nearest one above it; else the defaults."""
    for place in (folder, *ancestors(folder)):
        for name in (POLICY_FILE, "pyproject.toml"):
            path = posixpath.join(place, name)
            if path in tree and (policy := read_policy(path, tree[path], place)):
                return policy
        _refuse_misnamed(tree, place)
    return Policy()


def _refuse_misnamed(tree: Tree, folder: str) -> None:
    """A policy whose name has the wrong letter case would otherwise be passed over in silence."""
    start = len(folder) + 1 if folder else 0
    for path in tree:
        name = path[start:].lower()
        if name not in (POLICY_FILE, "pyproject.toml") or path[start:] == name or not inside(path, folder):
            continue
        if name == POLICY_FILE or read_policy(posixpath.join(folder, name), tree[path]):
            raise ConfigError(
                f"{path} is not read as the policy, because of the letter case of its name",
                hint=f"Rename it to {name} in the base revision. Until then, pass --policy FILE.",
            )


def policy_for(change: Change, stated: Policy | None = None) -> Policy:
    """The one that the user `stated`, or else the base revision's. Raises `ConfigError`."""
    policy = stated or find_policy(change.trusted, change.checkout.folder if change.checkout else "")
    mistakes = list(_misspelt(policy, "suite.roots", policy.config.suite.roots, change.trusted))
    for key, patterns in msgspec.structs.asdict(policy.config.paths).items():
        if key != "carry":  # those name ignored files, and are checked when the files are copied
            mistakes += _misspelt(policy, f"paths.{key}", patterns, change.trusted)
    if mistakes:
        raise _mistaken(mistakes)
    return policy


def refuse_misspelt_carry(policy: Policy, ignored: Collection[str]) -> None:
    if mistakes := list(_misspelt(policy, "paths.carry", policy.config.paths.carry, ignored)):
        raise _mistaken(mistakes)


def _misspelt(policy: Policy, key: str, patterns: Collection[str], paths: Collection[str]) -> Iterator[str]:
    """The patterns that match none of `paths` only because of a backslash or their letter case.

    One that matches nothing for any other reason is allowed, since its files may be yet to come.
    """
    for pattern in patterns:
        bare = pattern.removeprefix("!")
        slashed = bare.replace("\\", "/")
        try:
            listed, written, by_slashes = map(policy.globs, (patterns, [bare], [slashed]))
            by_case = Globs([slashed.lower()], policy.folder.lower())
        except (ValueError, re.error):  # respelt, it is no pattern at all
            continue
        if any(path in written for path in paths):
            continue
        meant = (path for path in paths if path in by_slashes or path.lower() in by_case)
        # Another pattern of the list may already do this one's work.
        missed = next((path for path in meant if (path in listed) == pattern.startswith("!")), None)
        if missed is None:
            continue
        causes = ["folders are separated by /, not by a backslash"] if slashed != bare else []
        if missed not in by_slashes:
            causes.append("letter case counts")
        yield f"{policy.path}: {key}: '{pattern}' matches nothing, not even {missed}: {', and '.join(causes)}"


def _mistaken(mistakes: Iterable[str]) -> ConfigError:
    return ConfigError(
        "the policy has mistakes:\n" + "\n".join(f"  {mistake}" for mistake in mistakes),
        hint="The policy is read from the base revision: correct it there, or pass --policy FILE.",
    )


class _WideText(NamedTuple):
    encoding: str
    text: str


def _wide_text(blob: Blob) -> _WideText | None:
    """A file in UTF-16 or UTF-32, as Windows PowerShell writes them. `Blob.read` takes it for binary."""
    if not blob.regular:
        return None
    with closing(blob.chunks()) as chunks:
        data = b"".join(islice(chunks, MAX_READ_BYTES // CHUNK_BYTES + 1))
    encoding = json.detect_encoding(data)
    if encoding.startswith("utf-8"):
        return None
    return _WideText(encoding[:6].upper(), data.decode(encoding, errors="replace"))


def read_policy(path: str, blob: Blob, folder: str = "") -> Policy | None:
    """None for a pyproject.toml without our table. Raises `ConfigError` with every mistake at once."""
    shared = posixpath.basename(path) == "pyproject.toml"
    try:
        if wide := _wide_text(blob):
            if shared and not _OUR_TABLE.search(wide.text):
                return None
            raise ValueError(f"it is saved as {wide.encoding}")
        if shared and b"greenproof" not in blob.read().lower():
            return None
        document = toml_in(blob)
    except (Unreadable, ValueError, RecursionError) as error:
        if shared and isinstance(error, Unreadable):
            return None
        raise ConfigError(f"{path} cannot be read: {error}", hint="Save it as UTF-8 TOML.") from None
    tools = document.get("tool")
    ours = (
        [table for name, table in tools.items() if name.lower() == "greenproof"]
        if isinstance(tools, dict)
        else []
    )
    if ours and (shared or len(document) == 1):
        document = ours[0]
    elif shared:
        return None
    mistakes: list[str] = []
    config = _convert(document, Config, "", mistakes) or Config()
    mistakes += _contradictions(config)
    if mistakes:
        raise _mistaken(f"{path}: {mistake}" for mistake in mistakes)
    canonical = json.dumps(msgspec.to_builtins(document), sort_keys=True)
    return Policy(config, path, folder, hashlib.sha256(canonical.encode()).hexdigest())


def _convert(value: Any, kind: Any, key: str, mistakes: list[str]) -> Any:
    """Convert key by key, since msgspec alone stops at the first mistake. None marks a mistake."""
    if isinstance(value, dict) and isinstance(kind, type) and issubclass(kind, Struct):
        known = {entry.name: entry.type for entry in msgspec.structs.fields(kind)}
        return kind(**_entries(value, known, key, mistakes))
    if isinstance(value, dict) and key == "rules":
        return _entries(value, dict.fromkeys(RULES, RuleLevel), key, mistakes)
    choices = get_args(kind) if get_origin(kind) is Literal else ()
    try:
        return msgspec.convert(value.lower() if choices and isinstance(value, str) else value, kind)
    except msgspec.ValidationError as error:
        expected = f"expected {' or '.join(map(repr, choices))}" if choices else str(error)
        mistakes.append(f"{key or 'the policy'} = {value!r}: {expected}")
        return None


def _entries(
    table: dict[str, Any], known: dict[str, Any], parent: str, mistakes: list[str]
) -> dict[str, Any]:
    spellings = {name.replace("-", "_"): name for name in known}
    entries = {}
    for written, value in table.items():
        key = f"{parent}.{written}".lstrip(".")
        name = spellings.get(written.lower().replace("-", "_"))
        if name is None:
            import difflib

            close = difflib.get_close_matches(written, known, 1)
            advice = f"did you mean {close[0]}?" if close else f"the keys here are {', '.join(known)}"
            mistakes.append(f"{key} is not known; {advice}")
        elif (converted := _convert(value, known[name], key.lower(), mistakes)) is not None:
            entries[name] = converted
    return entries


def _contradictions(config: Config) -> Iterator[str]:
    suite = config.suite
    if suite.command and not suite.junit and "{junit}" not in suite.command:
        yield "suite.command needs {junit} in it, or suite.junit to say where it writes its report"
    if suite.junit and not suite.command:
        yield "suite.junit needs suite.command"
    if suite.args and suite.command:
        yield "suite.args does not go with suite.command; put the arguments in the command"
    for place in (*suite.roots, suite.junit or ""):
        if place.startswith("/") or ".." in place.split("/"):
            yield f"suite: {place!r} must be a relative path inside the project"
    holdout = config.holdout
    if holdout.into and (holdout.into.startswith("/") or ".." in holdout.into.split("/")):
        yield f"holdout.into: {holdout.into!r} must be a relative path inside the project"
    if "\0" in "".join([holdout.suite or "", holdout.into or "", *config.sandbox.read, *config.sandbox.hide]):
        yield "holdout or sandbox: a path holds a NUL character"
    for key, model in (("model", config.review.model), ("screen", config.review.screen)):
        try:
            if model is not None:
                Model.parse(model)
        except UsageError as error:
            yield f"review.{key}: {error}"
    for rule in (rule for rule in OPINIONS if config.rules.get(rule) == "fail"):
        yield f"rules.{rule}: a model's opinion can be at most 'review'"
    if config.review.screen and not config.review.model:
        yield "review.screen needs review.model, which decides"
    for line in config.sign_off.signers:
        if _signer(line) is None:
            yield f"sign_off.signers: {line[:40]!r} must be like 'you@example.com ssh-ed25519 AAAA...'"
    for name in config.sign_off.reviewers:
        if not name.startswith("@"):
            yield f"sign_off.reviewers: {name!r} must be an account, written as @NAME"
    for name, value in config.sandbox.env.items():
        if not name or "=" in name or "\0" in name + value:
            yield f"sandbox.env: {name!r} = {value!r} cannot be an environment variable"
    if "\0" in "".join(
        filter(None, [*suite.args, *suite.roots, suite.command, suite.junit, suite.setup, suite.teardown])
    ):
        yield "suite: a value holds a NUL character"
    for name, patterns in msgspec.structs.asdict(config.paths).items():
        try:
            Globs(patterns)
        except ValueError as error:
            yield f"paths.{name}: {error}"
