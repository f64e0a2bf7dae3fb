"""Go's tests have no settings of their own, but go-test-coverage has."""

from greenproof.ecosystems.path_sets import PathSet
from greenproof.ecosystems.settings import SettingsFiles, SettingsFormat

_COVERAGE_FILES = (".testcoverage.yml", ".testcoverage.yaml", "testcoverage.yml", "testcoverage.yaml")

SETTINGS = SettingsFiles(formats=(SettingsFormat(PathSet(files=_COVERAGE_FILES)),), variables=("GOFLAGS",))
