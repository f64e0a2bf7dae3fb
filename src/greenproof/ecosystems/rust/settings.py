"""The files that set up Cargo's tests, nextest and tarpaulin."""

from greenproof.ecosystems.path_sets import PathSet
from greenproof.ecosystems.settings import SettingsFiles, SettingsFormat

_MANIFEST_KEYS = (
    r"package\.autotests",
    r"(lib|bin)\.(doc)?test",
    r"(test|lib)\.(harness|test|required-features)",
    r"workspace\.(exclude|default-members)",
)
_CONFIG_KEYS = (r"target\..*\.runner", r"alias\.(t|test|nextest)$", r"env\.INSTA_")

SETTINGS = SettingsFiles(
    formats=(
        SettingsFormat(PathSet(files=["Cargo.toml"]), test_keys=_MANIFEST_KEYS, governs_source=True),
        SettingsFormat(PathSet(endings=[".cargo/config.toml"]), test_keys=_CONFIG_KEYS, governs_source=True),
        SettingsFormat(PathSet(files=["nextest.toml", "tarpaulin.toml", ".tarpaulin.toml"])),
    )
)
