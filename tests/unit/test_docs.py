"""The manual and the published schema keep up with the code."""

import json
import re
import tomllib

import msgspec
import pytest
from support import ROOT

import greenproof
from greenproof.cli import COMMANDS, command_named
from greenproof.model.change import Blob
from greenproof.model.policy import Config
from greenproof.model.policy_file import read_policy
from greenproof.model.record import json_schema
from greenproof.reports import manual


def page(name):
    return (ROOT / "docs" / name).read_text()


def test_published_schema_is_current():
    assert json.loads(page("record.schema.json")) == json_schema(), (
        "run: greenproof schema > docs/record.schema.json"
    )


def test_page_of_rules_is_current():
    assert page("rules.md") == manual.page() + "\n", (
        "run: greenproof explain --format markdown > docs/rules.md"
    )


def test_every_command_option_and_public_name_is_documented():
    commands = [command_named(name) for name in COMMANDS]
    words = [f"`greenproof {name}" for name in COMMANDS]
    words += [
        f"`{flag}" for command in commands for option in command.params for flag in option.opts if "-" in flag
    ]
    assert [word for word in words if word not in page("commands.md")] == []
    assert [
        name for name in greenproof.__all__ if name not in page("api.md") or not getattr(greenproof, name)
    ] == []


def test_every_policy_key_is_documented_and_the_examples_are_valid():
    text = page("policy.md")
    for key, value in msgspec.to_builtins(Config()).items():
        for name in [f"{key}.{inner}" for inner in value] if isinstance(value, dict) and value else [key]:
            assert f"`{name}" in text
    for example in re.findall(r"```toml\n(.*?)```", text, re.DOTALL):
        assert tomllib.loads(example)
        assert read_policy("greenproof.toml", Blob.of(example.encode())).config != Config()


@pytest.mark.parametrize("page", ["CONTRIBUTING.md", "docs/design.md"])
def test_every_path_that_a_page_for_contributors_names_exists(page):
    source = ROOT / "src/greenproof"
    named = re.findall(r"`([\w.]+/[\w./]*|\w+\.py)`", (ROOT / page).read_text())
    missing = [path for path in named if not ((ROOT / path).exists() or any(source.rglob(path.rstrip("/"))))]
    assert missing == []


def test_few_files_outside_the_ecosystems_name_a_test_tool():
    tools = re.compile(
        r"pytest|jest|vitest|mocha|go test|cargo|maven|mvn|gradle|junit|unittest|stryker", re.I
    )
    shared = [
        p
        for p in (ROOT / "src/greenproof").rglob("*.py")
        if not {"ecosystems", "example"} & {*p.relative_to(ROOT).parts}
    ]
    naming = [path.name for path in shared if tools.search(path.read_text())]
    assert len(naming) <= 12, naming
