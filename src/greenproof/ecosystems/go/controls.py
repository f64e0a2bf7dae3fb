"""The options of `go test`, gotestsum and Ginkgo that decide which tests run and what counts as a pass."""

from greenproof.ecosystems.controls import ControlNames

CONTROLS = ControlNames(
    # `$(go list ./... | grep -v slow)` is read as `./... --exclude slow`.
    respellings=((r"\$\(go list (\S+) *\| *grep -\w*v\w* (\S+)\)", r"\1 --exclude \2"),),
    wildcards=(r"\.\.\.",),
    whole_suite_targets=("./...",),
    filter_options=("-run", "-skip", "-ginkgo.skip"),
    no_tests_options=("-list",),
    snapshot_update_options=("-update",),
    retry_names=("rerun-fails",),
)
