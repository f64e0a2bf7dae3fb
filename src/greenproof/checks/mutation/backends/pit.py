"""Java: PIT, started by inside/GreenproofPit.java on the classes that the suite's own run compiled."""

import os
import re
import shlex
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from greenproof.checks.mutation.backends.model import Order, Verdicts
from greenproof.checks.mutation.backends.rebuilding import empty_changed_functions
from greenproof.checks.mutation.backends.streaming import Stream, stream
from greenproof.ecosystems.java.jvm import Jvm, Launch, repository
from greenproof.ecosystems.toolchain import Command
from greenproof.ecosystems.workspace import Workspace
from greenproof.model.errors import CannotCheck
from greenproof.model.text import some

# The version is fixed, since our driver uses its classes. The rest are what it depends on.
PIT = "org.pitest:pitest-command-line:1.30.2"
FOR_JUNIT_5 = "org.pitest:pitest-junit5-plugin:1.2.3"
_JARS = (
    *(
        PIT,
        "org.pitest:pitest:1.30.2",
        "org.pitest:pitest-entry:1.30.2",
        "net.sf.jopt-simple:jopt-simple:4.9",
    ),
    *(f"org.ow2.asm:asm{part}:9.11" for part in ("", "-analysis", "-commons", "-tree", "-util")),
    *("org.apache.commons:commons-text:1.14.0", "org.apache.commons:commons-lang3:3.18.0"),
)
_PLATFORM = re.compile(r"junit-platform-engine-([\w.-]+)\.jar$")
_PACKAGE = re.compile(r"(?m)^\s*package\s+([\w.]+)")
_TYPE = re.compile(r"\b(?:class|interface|enum|record)\s+([A-Z]\w*)")
_RED = re.compile(r"(?:testClass=([\w.$]+)|(\S+)).* did not pass without mutation")


def judge(order: Order) -> Verdicts:
    jvm, workspace = order.project.runner, order.project.workspace
    assert isinstance(jvm, Jvm)
    if not order.has_code():
        return Verdicts()
    verdicts = Verdicts(gaps=order.require_green())
    shares: dict[int, list[str]] = defaultdict(list)
    for path in (path for path, lines in order.lines.items() if order.faults(path).has_code(lines)):
        shares[_launch_for(order, jvm, path)].append(path)
    if untested := shares.pop(-1, None):
        verdicts.gaps.append(f"no faults were put into {some(untested)}, which no module's tests load")
    for number, paths in shares.items():
        done = _run(order, workspace, jvm, jvm.launches[number], paths)
        verdicts.add(done.verdicts(order, "PIT", r"(?:SEVERE : |^Exception in thread \S+ )(.*)"))
        if red := sorted({"".join(names).rpartition(".")[2] for names in _RED.findall(done.output)}):
            verdicts.gaps.append(f"mutants were judged without the tests of {some(red)} that fail under PIT")
    empty_changed_functions(order, verdicts)
    return verdicts


def _package_of(order: Order, path: str) -> str:
    named = _PACKAGE.search(order.text(path).text)
    return f"{named[1]}." if named else ""


def _own_classes(workspace: Workspace, launch: Launch) -> list[Path]:
    """The class path's folders that the build made of the repository's source."""
    entries = (Path(entry) for entry in launch.class_path if entry not in launch.test_classes)
    return [entry for entry in entries if workspace.root in entry.parents]


def _launch_for(order: Order, jvm: Jvm, path: str) -> int:
    """The tests of the file's own module; if it has none, those of another that loads it; else -1."""
    workspace = order.project.workspace
    compiled = _package_of(order, path).replace(".", "/") + Path(path).with_suffix(".class").name
    loading = [
        number
        for number, launch in enumerate(jvm.launches)
        for folder in _own_classes(workspace, launch)
        if (workspace.kept / folder.relative_to(workspace.root) / compiled).is_file()
    ]
    shared = {n: len(os.path.commonpath([jvm.launches[n].folder, workspace.root / path])) for n in loading}
    return max(shared, key=shared.__getitem__, default=-1)


def _jar(coordinates: str) -> Path:
    group, name, version = coordinates.split(":")
    return repository().joinpath(*group.split("."), name, version, f"{name}-{version}.jar")


def _jars(launch: Launch) -> tuple[list[Path], list[Path]]:
    """PIT's own, and what it needs beside the tests."""
    platform = next(filter(None, map(_PLATFORM.search, launch.class_path)), None)
    lacks_launcher = platform and not any("junit-platform-launcher" in entry for entry in launch.class_path)
    own = [*_JARS, *([FOR_JUNIT_5] if platform else [])]
    beside = (
        [f"org.junit.platform:junit-platform-launcher:{platform[1]}"] if platform and lacks_launcher else []
    )
    if missing := {PIT if name in _JARS else name for name in own + beside if not _jar(name).is_file()}:
        commands = " && ".join(f"mvn dependency:get -Dartifact={name}" for name in sorted(missing))
        raise CannotCheck("PIT is not installed", hint=f"Run `{commands}`.")
    return list(map(_jar, own)), list(map(_jar, beside))


def _patterns(order: Order, path: str, names: set[str]) -> Iterator[str]:
    return (f"{_package_of(order, path)}{name}{inner}" for name in sorted(names) for inner in ("", "$*"))


def _run(order: Order, workspace: Workspace, jvm: Jvm, launch: Launch, paths: list[str]) -> Stream:
    own, beside = _jars(launch)
    class_path, arguments = workspace.tools / "class-path", workspace.tools / "pit-arguments"
    class_path.write_text("\n".join([*launch.class_path, *map(str, beside)]), encoding="utf-8")
    classes = (_patterns(order, p, {Path(p).stem, *_TYPE.findall(order.text(p).text)}) for p in paths)
    ran = {(test.path, test.name[0]) for test in order.project.head.passed}
    tests = (_patterns(order, path, {name}) for path, name in sorted(ran))
    options = {
        "targetClasses": ",".join(name for names in classes for name in names),
        "targetTests": ",".join(name for names in tests for name in names),
        "mutableCodePaths": ",".join(map(str, _own_classes(workspace, launch))),
        "classPathFile": class_path,
        "includeLaunchClasspath": "false",
        "sourceDirs": launch.folder,
        "reportDir": workspace.out / "pit",
        "argLine": shlex.join(launch.options).replace("'", '"'),
        "threads": order.jobs,
        "skipFailingTests": "true",
        "failWhenNoMutations": "false",
        "timeoutConst": 10_000,
        "timeoutFactor": 4,
        "verbosity": "NO_SPINNER",
    }
    arguments.write_text("".join(f"--{k}={v}\n" for k, v in options.items() if v), encoding="utf-8")
    java = Path(jvm.java["JAVA_HOME"], "bin", "java") if jvm.java else "java"
    driver = [str(workspace.tools / "GreenproofPit.java"), launch.folder, str(arguments)]
    with workspace.prepared(order.tree()):
        jvm.restore(workspace)
        argv = [str(java), "-cp", os.pathsep.join(map(str, own)), *driver]
        return stream(order, workspace, Command(argv, jvm.java), paths)
