"""The options and settings of `go test`, gotestsum and Ginkgo."""

from greenproof.ecosystems.controls import ControlNames

CONTROLS = ControlNames(
    respellings=((r"\$\(go list (\S+) *\| *grep -\w*v\w* (\S+)\)", r"\1 --exclude \2"),),
    wildcards=(r"\.\.\.",),
    whole_suite_targets=("./...",),
    filter_options=("-run", "-skip", "-ginkgo.skip"),
    no_tests_options=("-list",),
    snapshot_update_options=("-update",),
    retry_names=("rerun-fails",),
)
