"""The `greenproof` command, and `python -m greenproof`."""

import sys


def main() -> None:
    # An agent calls its hook before every tool, so that path goes round the command line's imports.
    if len(sys.argv) == 3 and sys.argv[1] == "hook" and sys.stdin and sys.stdout and not sys.stdin.isatty():
        from greenproof.commands import hooks

        if sys.argv[2] in hooks.AGENTS:
            hooks.serve(sys.argv[2])
            return
    # Imports and syntax trees make many objects and few cycles. Seeking those often costs a scan a tenth.
    import gc

    gc.set_threshold(100_000)
    from greenproof import cli

    cli.main()


if __name__ == "__main__":
    main()
