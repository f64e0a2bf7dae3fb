"""How JavaScript's tests are started, and the scripts that package.json defines."""

import json
import posixpath

from greenproof.ecosystems.commands import Commands, Job, Script
from greenproof.ecosystems.tables import dig
from greenproof.model.change import Blob
from greenproof.model.errors import Unreadable


def _read_scripts(path: str, blob: Blob) -> dict[str, Job] | None:
    if posixpath.basename(path) != "package.json":
        return None
    try:
        scripts = dig(json.loads(blob.text()), ("scripts",))
    except (ValueError, RecursionError) as error:
        raise Unreadable(str(error)) from None
    if not isinstance(scripts, dict):
        return {}
    return {f"scripts.{name}": _job_running(str(command)) for name, command in scripts.items()}


def _job_running(command: str) -> Job:
    """An npm script is a job of one line, which is also its only command."""
    return Job([command], [Script([command])])


COMMANDS = Commands(
    names_in_tickets=("jest", "mocha"),
    runners=("jest", "vitest", "mocha"),
    with_test_subcommand=("npm", "yarn", "pnpm", "bun", "deno", "playwright"),
    with_test_option=("node",),
    task_starters=("npm", "yarn", "pnpm", "bun", "run-s", "run-p", "npm-run-all"),
    direct_task_starters=("yarn", "pnpm"),
    task_files=("package.json",),
    task_readers=(_read_scripts,),
    program_endings=(".js", ".cjs", ".mjs", ".ts"),
    process_starters=("child_process", "subprocess", "execa", "spawnSync", "execSync"),
)
