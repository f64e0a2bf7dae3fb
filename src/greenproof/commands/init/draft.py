"""The files as `init` means to leave them. Nothing is written until every part has been worked out."""

import difflib
import re
from collections.abc import Iterator
from importlib import resources
from pathlib import Path

from greenproof.commands.repository_files import inside, write_inside
from greenproof.model.change import MAX_READ_BYTES
from greenproof.model.errors import UsageError

_BOM = "\ufeff"


class Draft:
    """Callers see text with LF and no BOM. A file keeps its own bytes on every line that it had."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._before: dict[str, str | None] = {}
        self._after: dict[str, str] = {}
        self.purposes: dict[str, str] = {}

    def real(self, path: str) -> str:
        return inside(self.root, path).relative_to(self.root).as_posix()

    def read(self, path: str) -> str | None:
        path = self.real(path)
        if path not in self._before:
            self._before[path] = self._load(path)
        text = self._after.get(path, self._before[path])
        return text and text.removeprefix(_BOM).replace("\r\n", "\n")

    def _load(self, path: str) -> str | None:
        try:
            with (self.root / path).open("rb") as file:
                data = file.read(MAX_READ_BYTES + 1)
        except FileNotFoundError:
            return None
        except OSError as error:
            raise UsageError(f"cannot read {path}: {error.strerror}; nothing was written") from None
        if len(data) > MAX_READ_BYTES or b"\0" in data:
            raise UsageError(f"{path} is too large, or is not UTF-8 text; nothing was written")
        return data.decode(errors="surrogateescape")

    def put(self, path: str, text: str, purpose: str) -> None:
        if text == self.read(path):
            return
        path = self.real(path)
        before = self._before[path] or ""
        own = before.removeprefix(_BOM).split("\n")
        ending = "\r" * (2 * before.count("\r\n") > before.count("\n"))
        endings = {line.removesuffix("\r"): "\r" * line.endswith("\r") for line in own[:-1]}
        *lines, last = text.split("\n")
        body = "".join(f"{line}{endings.get(line, ending)}\n" for line in lines) + last
        self._after[path] = _BOM * before.startswith(_BOM) + body
        self.purposes[path] = purpose

    def append(self, path: str, block: str, purpose: str) -> None:
        text = self.read(path) or ""
        gap = "\n" * (2 - min(2, len(text) - len(text.rstrip("\n")))) if text else ""
        self.put(path, text + gap + block, purpose)

    def is_new(self, path: str) -> bool:
        return self._before[path] is None

    def diff(self) -> Iterator[str]:
        for path, after in self._after.items():
            before = self._before[path]
            names = ("/dev/null" if before is None else f"a/{path}"), f"b/{path}"
            yield from difflib.unified_diff(
                (before or "").splitlines(), after.splitlines(), *names, lineterm=""
            )

    def write(self) -> None:
        for path, text in self._after.items():
            write_inside(self.root, path, text)


def template(name: str, **values: str) -> str:
    """Fills each %{name}. The lines of a value that stands alone keep its indentation."""
    text = resources.files(__package__).joinpath("templates", name).read_text(encoding="utf-8")
    return re.sub(r"( *)%\{(\w+)\}", lambda m: m[1] + values[m[2]].replace("\n", f"\n{m[1]}"), text)
