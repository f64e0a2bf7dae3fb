"""Packs a held-out test suite into one tar.gz, unpacks it, and reads one from a folder.

The tar.gz is what gets encrypted ("sealed"). A `Tree` maps each path to its content. Throughout, `name` is
what an error message calls the suite.
"""

import io
import os
import tarfile
import zlib
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from greenproof.inputs.holdout import MAX_SUITE_BYTES, MAX_SUITE_FILES
from greenproof.inputs.sources import disk
from greenproof.model.change import Blob, Kind, Tree, ancestors
from greenproof.model.errors import UsageError
from greenproof.system.tool_files import STRAY_FILE_ENDINGS

# The format's version goes in the archive's comment, which tar ignores. An archive without it is version 1.
_MARK, _VERSION = "greenproof-suite ", "1"


def is_archive(data: bytes) -> bool:
    is_gzip = data.startswith(b"\x1f\x8b")
    is_tar = data[257:262] == b"ustar"
    return is_gzip or is_tar


def within_limits(sizes: Iterable[int], name: str) -> None:
    total = 0
    for number, size in enumerate(sizes, 1):
        total += size
        if total > MAX_SUITE_BYTES or number > MAX_SUITE_FILES:
            raise UsageError(
                f"{name} holds more than {MAX_SUITE_BYTES // 2**20} MiB or {MAX_SUITE_FILES:,} files"
            )


def read_folder(folder: Path, name: str) -> Tree:
    """Links to files are followed, since a run will not see their targets. Errors name no file."""
    try:
        list(os.walk(folder, onerror=_reraise))  # tests in a folder that cannot be read must not just vanish
        paths = [path for path in disk.files_under(folder) if not path.endswith(STRAY_FILE_ENDINGS)]
        files = {path: (folder / path).resolve() for path in paths}
        if not all(file.is_file() for file in files.values()):
            raise UsageError(
                f"{name} holds a link to a folder, a broken link or a special file",
                hint="Put the files themselves there.",
            )
        within_limits((file.stat().st_size for file in files.values()), name)
        return {path: blob for path, file in files.items() if (blob := disk.read_file(file, hold=True))}
    except OSError as error:
        raise UsageError(f"cannot read {name}: {error.strerror}") from None


def _reraise(error: OSError) -> None:
    raise error


def pack(files: Tree) -> bytes:
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz", pax_headers={"comment": _MARK + _VERSION}) as archive:
        for path, blob in sorted(files.items()):
            entry = tarfile.TarInfo(path)
            entry.size = blob.size
            entry.mode = 0o755 if blob.kind is Kind.EXECUTABLE else 0o644
            archive.addfile(entry, io.BytesIO(b"".join(blob.chunks())))
    return buffer.getvalue()


def unpack(data: bytes, name: str) -> Tree:
    """In memory. Anyone can encrypt to a public key, so the archive is not taken on trust."""
    files = {}
    try:
        with tarfile.open(fileobj=io.BytesIO(data)) as archive:
            comment = archive.pax_headers.get("comment", "")
            if comment.startswith(_MARK) and comment != _MARK + _VERSION:
                raise UsageError(f"{name} was sealed by a later greenproof", hint="Upgrade greenproof.")
            within_limits((entry.size for entry in archive), name)
            for entry in archive:
                if entry.isdir():
                    continue
                path = PurePosixPath(entry.name)
                content = archive.extractfile(entry) if entry.isfile() else None
                if not content or path.is_absolute() or not path.parts or {"..", ".git"} & set(path.parts):
                    raise ValueError
                kind = Kind.EXECUTABLE if entry.mode & 0o100 else Kind.FILE
                files[str(path)] = Blob.of(content.read(), kind)
        if any("\0" in path or not files.keys().isdisjoint(ancestors(path)) for path in files):
            raise ValueError
    except (tarfile.TarError, OSError, EOFError, ValueError, zlib.error):
        raise UsageError(
            f"{name} opens, but what it holds is not an archive of plain files inside one folder",
            hint="Make it with `greenproof holdout seal`.",
        ) from None
    return files
