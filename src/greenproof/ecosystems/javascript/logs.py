"""How JavaScript's programs and test runners look in an agent's log."""

from greenproof.ecosystems.logs import LogSigns

LOG_SIGNS = LogSigns(
    test_starters=("npx", "turbo", "nx"),
    interpreters=("node", "deno", "bun", "tsx", "npm", "npx"),
    no_tests=(r"No tests found",),
    crashed=(r"^npm (?:ERR!|error)",),
)
