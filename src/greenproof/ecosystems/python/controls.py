"""The options and settings of pytest, its plugins and coverage.py that decide what runs and what passes."""

from greenproof.ecosystems.controls import ControlNames

CONTROLS = ControlNames(
    other_runners=("coverage report",),
    other_starters=("django", "django-admin"),
    job_files=("tox.ini", "pyproject.toml"),
    filter_options=("-k", "-m", "--deselect", "--exclude-tag"),
    excluding_options=("--ignore-glob",),
    no_tests_options=("--collect-only", "--co", "--setup-only"),
    forgiving_options=("--suppress-tests-failed-exit-code",),
    snapshot_update_options=("--snapshot-update", "--force-regen"),
    no_coverage_options=("--no-cov",),
    retry_names=("force-flaky",),
    option_keys=("addopts",),
    filter_keys=("python_functions", "python_classes"),
    excluding_keys=("norecursedirs", "omit"),
    including_keys=("testpaths", "python_files"),
)
