"""The options and settings of Cargo, nextest, insta and the coverage tools.

These are the ones that can weaken a run, such as by leaving tests out or by forgiving failures.
"""

from greenproof.ecosystems.controls import ControlNames

CONTROLS = ControlNames(
    other_starters=("cross",),
    testing_subcommands=("t", "llvm-cov", "tarpaulin"),
    commands_without_tests=("cargo check",),
    filter_options=("--skip", "-E"),
    no_tests_options=("--no-run",),
    filter_keys=("default-filter",),
    no_tests_switches=("autotests=false", "test=false", "doctest=false", "harness=false"),
    forgiving_switches=("insta_force_pass=1", "insta_update=always", "insta_update=force"),
    coverage_tools=("tarpaulin",),
)
