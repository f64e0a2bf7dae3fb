"""The baseline file: each module's mutation score, one module a line.

A score is the share of the faults put into a module that its tests caught. Later changes are held to it.
A line reads `"src/cart.py" = { caught = 18, total = 20, inputs = "..." }`.
"""

import json
import posixpath
from collections.abc import Mapping
from typing import Annotated, Literal

import msgspec

from greenproof.model.change import Blob
from greenproof.model.errors import ConfigError, Unreadable

BASELINE_FILE = "greenproof-baseline.toml"
OWN_FAULTS = "greenproof"
_HEADER = """\
# Mutation scores, written by `greenproof baseline`. Lowering one needs sign-off.
schema = 1

[modules]
"""


class Entry(msgspec.Struct, frozen=True):
    caught: Annotated[int, msgspec.Meta(ge=0)]
    total: Annotated[int, msgspec.Meta(gt=0)]
    inputs: str = ""  # a digest of the module and the tests that run it
    # Whose faults were counted: `OWN_FAULTS`, or an outside tool's name. An entry from an older release does
    # not say, and counted those of its language's outside tool wherever there is one.
    faults: str = ""

    def __post_init__(self) -> None:
        if self.caught > self.total:
            raise ValueError("`caught` is above `total`")

    @property
    def score(self) -> float:
        return self.caught / self.total


class _File(msgspec.Struct, forbid_unknown_fields=True):
    schema: Literal[1]
    modules: dict[str, Entry] = {}


def read_baseline(path: str, blob: Blob | None) -> dict[str, Entry]:
    """Entries by their path in the repository. In the file, paths are relative to its own folder."""
    if blob is None:
        return {}
    import tomllib  # slow to load, and every scan imports this module

    try:
        modules = msgspec.convert(tomllib.loads(blob.text()), _File).modules
    except (Unreadable, tomllib.TOMLDecodeError, msgspec.ValidationError, RecursionError) as error:
        hint = "Correct it, or delete it and run `greenproof baseline`."
        raise ConfigError(f"{path} cannot be read: {error}", hint=hint) from None
    return {posixpath.join(posixpath.dirname(path), name): entry for name, entry in modules.items()}


def format_baseline(folder: str, entries: Mapping[str, Entry]) -> str:
    lines = []
    for path, entry in sorted(entries.items()):
        name = json.dumps(path[len(folder) :].lstrip("/"), ensure_ascii=False)
        fields = f"caught = {entry.caught}, total = {entry.total}, inputs = {json.dumps(entry.inputs)}"
        if entry.faults:
            fields += f", faults = {json.dumps(entry.faults)}"
        lines.append(f"{name} = {{ {fields} }}\n")
    return _HEADER + "".join(lines)
