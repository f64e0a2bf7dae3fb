"""How Rust's tests are started."""

from greenproof.ecosystems.commands import Commands

COMMANDS = Commands(runners=("nextest",), with_test_subcommand=("cargo",))
