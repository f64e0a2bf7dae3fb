"""`--help` and shell completion."""

import os
import shlex
import subprocess

import click
import pytest
from support import COMMAND

from greenproof.cli import COMMANDS, command_named
from greenproof.cli.help import EXAMPLES, GROUPS


def test_each_command_is_in_one_group():
    assert sorted(name for names in GROUPS.values() for name in names) == sorted(COMMANDS)


@pytest.mark.parametrize(("name", "example"), [(name, one) for name in EXAMPLES for one in EXAMPLES[name]])
def test_an_example_has_only_real_options(name, example):
    command, words = command_named(name), shlex.split(example)
    if isinstance(command, click.Group):
        command = command.commands[words.pop(0)]
    known = {flag for parameter in command.params for flag in parameter.opts}
    assert {word for word in words if word.startswith("--")} <= known


@pytest.mark.parametrize(("typed", "offered"), [("sc", ["scan", "schema"]), ("scan --ti", ["--ticket"])])
def test_a_shell_can_complete_commands_and_options(typed, offered):
    asked = {"COMP_WORDS": f"greenproof {typed}", "COMP_CWORD": str(len(typed.split()))}
    env = os.environ | asked | {"_GREENPROOF_COMPLETE": "bash_complete"}
    said = subprocess.run(COMMAND, env=env, capture_output=True, text=True, check=True).stdout
    assert said.split() == [f"plain,{word}" for word in offered]
