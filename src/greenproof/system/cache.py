"""The one store for what greenproof remembers between runs. Losing any of it only costs time."""

import contextlib
import hashlib
import os
import tempfile
import time
from pathlib import Path

_SECONDS_A_DAY = 24 * 3600
_CHECKSUM_BYTES = hashlib.sha256().digest_size


def cache_folder() -> Path:
    """The user's cache folder for greenproof, which the sandbox does not show."""
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "greenproof")


class CacheStore:
    """Bytes by key, one file each, for any number of threads and processes.

    An entry appears whole or not at all. It starts with a checksum, so a damaged one is a miss.
    The first write of each store deletes the entries that are too old, and the oldest past `most_bytes`.
    """

    def __init__(self, name: str, *, days_kept: int, most_bytes: int = 256 * 2**20) -> None:
        self.folder = cache_folder() / name
        self.fault: OSError | None = None  # why the last entry that could not be written was not
        self._seconds_kept = days_kept * _SECONDS_A_DAY
        self._most_bytes = most_bytes
        self._is_trimmed = False

    def get(self, key: str) -> bytes | None:
        try:
            stored = self._file_for(key).read_bytes()
        except OSError:
            return None
        checksum, data = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
        return data if checksum == hashlib.sha256(data).digest() else None

    def put(self, key: str, data: bytes) -> None:
        try:
            self.folder.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            self.folder.mkdir(exist_ok=True, mode=0o700)
            if not self._is_trimmed:
                self._is_trimmed = True
                self._trim()
            with tempfile.NamedTemporaryFile(dir=self.folder, prefix=".", delete=False) as draft:
                draft.write(hashlib.sha256(data).digest() + data)
            os.replace(draft.name, self._file_for(key))
        except OSError as error:
            self.fault = error

    def _file_for(self, key: str) -> Path:
        return self.folder / hashlib.sha256(key.encode(errors="surrogatepass")).hexdigest()

    def _trim(self) -> None:
        # Another process may be trimming too, so any file may be gone at any moment.
        statuses = {}
        for file in self.folder.iterdir():
            with contextlib.suppress(OSError):
                statuses[file] = file.stat()
        oldest_kept = time.time() - self._seconds_kept
        total_bytes = 0
        for file in sorted(statuses, key=lambda file: statuses[file].st_mtime, reverse=True):
            total_bytes += statuses[file].st_size
            if total_bytes > self._most_bytes or statuses[file].st_mtime < oldest_kept:
                with contextlib.suppress(OSError):
                    file.unlink()
