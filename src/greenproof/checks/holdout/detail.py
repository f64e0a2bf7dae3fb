"""The full account of a held-out run, which goes only where the suite's owner says.

The held-out tests are hidden from the change's author, so ordinary reports give only counts. The names
and messages of the failing tests are written to the `--holdout-detail` file, encrypted if it ends in
`.age`.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path

from greenproof.checks.holdout.pairs import Pair, passed
from greenproof.checks.holdout.trials import Trials
from greenproof.ecosystems.runner import Result
from greenproof.inputs.holdout import Request, keys
from greenproof.model.errors import UsageError
from greenproof.model.text import printable
from greenproof.system import scratch


class Detail:
    def __init__(self, request: Request, recipients: Sequence[str]) -> None:
        """Raises `UsageError` now, before any run, if the account could not be delivered."""
        self._path = Path(request.detail).expanduser() if request.detail else None
        self._recipients: Sequence[str] = ()
        self._lines: list[str] = []
        if self._path is None:
            return
        if self._path.is_dir() or not self._path.parent.is_dir():
            raise UsageError(f"--holdout-detail {self._path} must name a file in a folder that exists")
        if self._path.suffix.lower() == ".age":
            key = None if recipients else keys.find_key(request.key)
            self._recipients = key.recipients if key else recipients
            if not self._recipients:
                raise UsageError(
                    f"there is no key to encrypt {self._path} to",
                    hint="Set holdout.recipients in the policy, or pass --holdout-key.",
                )
            keys.encrypt(b"", self._recipients)  # raises if a recipient is malformed

    def add(self, text: str) -> None:
        self._lines += text.split("\n")

    def describe(self, trials: Trials, pairs: Sequence[Pair]) -> None:
        failing = [pair for pair in pairs if not passed(pair.head)]
        self.add(f"{len(pairs) - len(failing):,} of {len(pairs):,} held-out tests pass on head's code.")
        for path in trials.files_read:
            self.add(f"The source opened {path}, so no test counts as passed.")
        for pair in failing:
            self.add("\n".join(_lines_about(pair)))
        if not (failing or trials.control_passed_at_base):
            return
        self.add("\nBelow, tests and files named zz and a code are greenproof's controls, and must fail.")
        for side, run in (("head", trials.head), ("base", trials.base)):
            self.add(f"\n===== What the runner printed on {side}'s code =====\n{run.output}")

    def write(self) -> None:
        if self._path is None:
            return
        text = "".join(printable(line.expandtabs()) + "\n" for line in self._lines)
        try:
            if self._recipients:
                scratch.write_atomically(self._path, keys.encrypt(text.encode(), self._recipients))
            else:
                scratch.write_atomically(self._path, text, private=True)
        except OSError as error:
            raise UsageError(f"cannot write {self._path}: {error.strerror}") from None


def _lines_about(pair: Pair) -> Iterator[str]:
    yield f"\n{pair.test}"
    doubt = " (not confirmed)" if pair.unconfirmed else ""
    yield f"    head: {_outcome(pair.head)}{doubt}; base: {_outcome(pair.base)}"
    yield from (f"    | {line}" for line in pair.head.message.splitlines())
    yield from (f"    at {path}:{line}" for path, line in pair.head.frames)


def _outcome(result: Result) -> str:
    return "forced to pass" if result.forced and not result.outcome.red else result.outcome.value
