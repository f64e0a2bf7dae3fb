"""Go: our own faults, compiled in through `go test -overlay`."""

import json
import posixpath
import re
from collections import defaultdict
from typing import NamedTuple

from greenproof.checks.mutation.backends.model import Order, Verdicts
from greenproof.checks.mutation.backends.rebuilding import Rebuilder
from greenproof.checks.mutation.backends.streaming import output_of
from greenproof.ecosystems.go.runner import Go
from greenproof.ecosystems.runner import MAX_REPORT_BYTES, Job, Run
from greenproof.ecosystems.toolchain import Command
from greenproof.execution.lab import Judgement
from greenproof.model.record import MutantStatus, Side
from greenproof.model.text import some
from greenproof.syntax.model import Mutant
from greenproof.system import scratch

_LISTING = '{{.Dir}}\t{{.ImportPath}}\t{{join .GoFiles "/"}}/{{join .CgoFiles "/"}}\t{{join .Deps " "}}'
_BLOCK = re.compile(r"(?m)^(.+):(\d+)\.(\d+),(\d+)\.(\d+) \d+ (\d+)$")
# Such tests can run code that they do not import, and that their coverage does not show.
_BUILDS = re.compile(r'exec\.Command\w*\([^)\n]*("go"|"make"|os\.Args\[0\])|testscript\.')
_Span = tuple[tuple[int, int], tuple[int, int]]


class _Package(NamedTuple):
    name: str
    files: list[str]


def judge(order: Order) -> Verdicts:
    if not (mutants := order.own_mutants()):
        return Verdicts()
    order.require_green()
    overlays = _Overlays(order)
    verdicts = overlays.judge([mutant for mutant in mutants if overlays.builds(mutant.path)])
    if idle := sorted({mutant.path for mutant in mutants if not overlays.builds(mutant.path)}):
        verdicts.gaps.append(f"no faults were put into {some(idle)}, which this machine's build leaves out")
    return verdicts


class _Overlays(Rebuilder):
    def __init__(self, order: Order) -> None:
        super().__init__(order)
        assert isinstance(order.project.runner, Go)
        self._go = order.project.runner
        self._packages: dict[str, _Package] = {}  # by folder
        self._users: dict[str, list[str]] = defaultdict(list)  # the packages whose tests import one
        self._builders: list[str] = []
        self._blocks: dict[str, dict[_Span, bool]] = defaultdict(dict)
        self._list_packages()

    def _list_packages(self) -> None:
        workspace, view = self.workspace, self.order.context.view
        argv = ["go", "list", "-e", "-test", "-buildvcs=false", *self._go.tags, "-f", _LISTING, "./..."]
        with workspace.prepared(self.tree):
            listing = output_of(workspace, Command(argv, self._go.variables(workspace)))
        builders = {
            posixpath.dirname(path)
            for path in view.test_code(Side.HEAD)
            if path.endswith(".go") and _BUILDS.search(view.text(Side.HEAD, path))
        }
        for line in (line for line in listing.splitlines() if line.count("\t") == 3):
            place, name, files, needs = line.split("\t")
            folder = place.removeprefix(str(workspace.root)).strip("/")
            if name.endswith(".test"):
                self._builders += [name.removesuffix(".test")] * (folder in builders)
                for used in {name.removesuffix(".test"), *needs.split()}:
                    self._users[used].append(name.removesuffix(".test"))
            elif " " not in name:
                self._packages[folder] = _Package(name, files.split("/"))

    def builds(self, path: str) -> bool:
        package = self._packages.get(posixpath.dirname(path))
        return bool(package and posixpath.basename(path) in package.files)

    def _name(self, path: str) -> str:
        return self._packages[posixpath.dirname(path)].name

    def control(self) -> Run:
        """Also finds which statements run."""
        names = sorted({self._name(path) for path in self.order.lines if self.builds(path)})
        tested = sorted({user for name in names for user in self._users[name]}.union(self._builders))
        if not tested:
            return Run()
        profile = self.workspace.out / "coverage"
        options = (f"-coverpkg={','.join(names)}", f"-coverprofile={profile}")
        with self.workspace.prepared(self.tree):
            run = self._go.execute(self.workspace, Job(), self._go.testing(self.workspace, tested, *options))
        if file := scratch.open_result(profile):
            with file:
                text = file.read(MAX_REPORT_BYTES).decode(errors="replace")
            for path, *numbers in _BLOCK.findall(text):
                line, column, end_line, end_column, times = map(int, numbers)
                span = (line, column), (end_line, end_column)
                self._blocks[path][span] = self._blocks[path].get(span, False) or times > 0
        return run

    def verdict(self, mutant: Mutant) -> Judgement:
        name = self._name(mutant.path)
        before = self.order.text(mutant.path).lines[mutant.line - 1][: mutant.column - 1]
        start = (mutant.line, len(before.encode()) + 1)
        blocks = self._blocks[f"{name}/{posixpath.basename(mutant.path)}"]
        counts = [ran for (first, last), ran in blocks.items() if first <= start < last]
        reached = bool(self._users[name]) and (any(counts) or not counts)
        users = self._users[name] if reached else []
        own = [name] if name in users else []
        judgement = Judgement(MutantStatus.SURVIVED)
        for packages in (own, sorted({*users, *self._builders}.difference(own))):
            if packages and judgement.status is MutantStatus.SURVIVED:
                judgement = self.read(self._overlaid(mutant, packages))
        unseen = judgement.status is MutantStatus.SURVIVED and not reached
        return Judgement(MutantStatus.UNCOVERED) if unseen else judgement

    def _overlaid(self, mutant: Mutant, packages: list[str]) -> Run:
        workspace = self.workspace
        source, overlay = workspace.tools / "mutant.go", workspace.tools / "overlay.json"
        source.write_bytes(self.order.faults(mutant.path).mutated(mutant))
        overlay.write_text(json.dumps({"Replace": {str(workspace.root / mutant.path): str(source)}}))
        argv, env = self._go.testing(workspace, packages, "-vet=off", *([] if self.red else ["-failfast"]))
        # As a variable, it also reaches a `go build` that a test starts.
        flags = f"{workspace.setting.config.sandbox.env.get('GOFLAGS', '')} '-overlay={overlay}'"
        with workspace.prepared(self.tree):
            return self._go.execute(workspace, self.job, Command(argv, {**env, "GOFLAGS": flags}))
