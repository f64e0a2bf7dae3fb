"""The options and settings of Maven, Gradle and JaCoCo.

These are the ones that can weaken a run, such as by leaving tests out or by forgiving failures.
"""

from greenproof.ecosystems.controls import ControlNames

CONTROLS = ControlNames(
    wildcards=(r"\.class$",),
    filter_options=("--tests", "-Dtest", "-Dgroups", "-DexcludedGroups"),
    task_excluding_options=("-x", "--exclude-task"),
    no_tests_options=("-DskipTests", "-DskipTests=true", "-Dmaven.test.skip", "-Dmaven.test.skip=true"),
    forgiving_options=(
        *("-Dmaven.test.failure.ignore", "-Dmaven.test.failure.ignore=true"),
        *("-DtestFailureIgnore", "-DtestFailureIgnore=true", "--fail-never", "-fn"),
    ),
    no_coverage_options=("-Djacoco.skip=true",),
    retry_names=("maxretries", "rerunfailingtestscount"),
    filter_keys=(
        *("test", "groups", "excludedgroups", "excludegroups", "includegroups", "excludetags", "includetags"),
        *("excludecategories", "includecategories", "excludetestsmatching", "onlyif"),
    ),
    including_keys=("includetestsmatching",),
    no_tests_switches=(
        *("skip=true", "skiptests=true", "skipexec=true", "skipits=true"),
        *("enabled=false", "isenabled=false"),
    ),
    forgiving_switches=("testfailureignore=true", "failure.ignore=true", "ignorefailures=true"),
    no_floor_switches=("haltonfailure=false", "*failonviolation=false", "jacoco.skip=true"),
    coverage_tools=("jacoco",),
)
