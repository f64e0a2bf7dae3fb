"""The options and settings of Jest, Vitest, Mocha, Playwright, Node's runner and their coverage tools.

These are the ones that can weaken a run, such as by leaving tests out or by forgiving failures.
"""

from greenproof.ecosystems.controls import ControlNames

CONTROLS = ControlNames(
    other_runners=("ava",),
    testing_subcommands=("t",),
    root_markers=("<rootDir>",),
    filter_options=(
        *("--testNamePattern", "--test-name-pattern", "--test-skip-pattern"),
        *("--grep", "-g", "--fgrep", "--grep-invert"),
    ),
    short_filter_options=(("jest", "-t"), ("vitest", "-t")),
    excluding_options=("--testPathIgnorePatterns", "--modulePathIgnorePatterns"),
    no_tests_options=("--listTests",),
    snapshot_update_options=("--updateSnapshot", "--update-snapshots"),
    short_snapshot_update_options=tuple((tool, "-u") for tool in ("jest", "vitest", "npm", "pnpm", "yarn")),
    no_coverage_options=("--no-coverage", "--coverage=false"),
    retry_names=("retrytimes",),
    filter_keys=("grep", "fgrep", "grepinvert", "testnamepattern"),
    excluding_keys=("*ignorepatterns",),
    including_keys=("testmatch", "testregex", "roots", "spec"),
    forgiving_switches=("dangerouslyignoreunhandlederrors=true",),
    no_floor_switches=("checkcoverage=false", "check-coverage=false"),
    coverage_tools=("nyc", "c8"),
)
