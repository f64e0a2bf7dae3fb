"""How Go's tests are started."""

from greenproof.ecosystems.commands import Commands

COMMANDS = Commands(runners=("gotestsum",), with_test_subcommand=("go",))
