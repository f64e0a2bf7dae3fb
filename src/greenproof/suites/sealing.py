"""`holdout seal` and `holdout open`. Each returns the lines to show."""

import os
import posixpath
import re
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

from greenproof import scratch
from greenproof.change import Tree
from greenproof.errors import GitError, UsageError
from greenproof.git import Repository
from greenproof.sandbox import KEY_VARIABLE
from greenproof.suites import archive, keys
from greenproof.suites.loading import read_sealed
from greenproof.text import count

USUAL_FILE = ".greenproof/holdout.age"
_TESTS = re.compile(r"test|spec|\.feature$", re.IGNORECASE)


def seal(folder: Path, file: Path, key_file: str | None, recipients: Sequence[str]) -> list[str]:
    if file.resolve().is_relative_to(folder.resolve()):
        raise UsageError(f"{file} would be inside the folder that it seals", hint="Name a file outside it.")
    files = archive.read_folder(folder, str(folder))
    if not any(_TESTS.search(posixpath.basename(path)) for path in files if not path.endswith("conftest.py")):
        raise UsageError(
            f"{folder} holds no test files", hint="Name them as tests are named, such as test_*.py."
        )
    if file.exists() and not keys.is_sealed(read_sealed(file)):
        raise UsageError(f"{file} exists, and is not a sealed file", hint="Name another, or delete it.")
    if recipients:
        keys.encrypt(b"", recipients)
    key_path = Path(key_file).expanduser() if key_file else None
    if key_path and any(
        key_path.resolve().is_relative_to(p) for p in (folder.resolve(), *_repository_around(file))
    ):
        raise UsageError("the key file would be in the suite or the repository", hint="Keep it outside both.")
    lines = []
    if key_file and key_path and not key_path.exists():
        if file.exists():  # a mistyped name must not lock CI out of the suite
            raise UsageError(
                f"there is no key file {key_file}",
                hint=f"Give the key that sealed {file}, or delete that file to start with a new key.",
            )
        keys.new_key(key_file)
        lines.append(
            f"Made a new key, {key_file}. Keep a copy, and give it to CI as the secret {KEY_VARIABLE}."
        )
    key = keys.find_key(key_file)
    public = list(dict.fromkeys([*(key.recipients if key else ()), *recipients]))
    if not public:
        raise UsageError("there is no key to seal it with", hint="Pass --key FILE; it is made if it is new.")
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        scratch.write_atomically(file, keys.encrypt(archive.pack(files), public))
    except OSError as error:
        raise UsageError(f"cannot write {file}: {error.strerror}") from None
    lines.append(f"Sealed {count(len(files), 'file')} in {file}, for {count(len(public), 'key')}.")
    lines.append(
        f'Next: commit it on the base branch, with holdout.suite = "{file.as_posix()}" in greenproof.toml.'
    )
    lines.append(f"{folder} is still plain text: delete it, or keep it where the author cannot read it.")
    return lines


def unseal(file: Path, folder: Path | None, key_file: str | None) -> list[str]:
    plain = keys.decrypt(read_sealed(file), str(file), key_file, "--key")
    if not archive.is_archive(plain):
        if folder:
            raise UsageError(f"{file} holds text, not a suite", hint="Leave out the folder to print it.")
        return plain.decode(errors="replace").splitlines()
    files = archive.unpack(plain, str(file))
    if folder is None:
        raise UsageError(f"{file} holds a suite", hint="Name a new folder for it, outside the repository.")
    require_new(folder, beside=file)
    write_folder(folder, files)
    return [f"Wrote {count(len(files), 'file')} to {folder}, as plain text. Seal it again after any edit."]


def require_new(folder: Path, beside: Path) -> None:
    """Plain text goes only to an empty folder, outside the repository that holds `beside`."""
    if any(folder.resolve().is_relative_to(root) for root in _repository_around(beside)):
        raise UsageError(
            f"{folder} is inside the repository, where the author can read it",
            hint="Name a folder outside it.",
        )
    if folder.exists() and scratch.names_in(folder):
        raise UsageError(f"{folder} is not empty", hint="Name a new folder.")


def write_folder(folder: Path, files: Tree) -> None:
    """All or nothing, and for its owner's eyes only."""
    target = folder.resolve()
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = Path(tempfile.mkdtemp(prefix=f".{target.name}.", dir=target.parent))
        try:
            scratch.Copy(draft).sync(files)
            draft.chmod(0o700)
            os.replace(draft, target)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
    except OSError as error:
        raise UsageError(f"cannot write {folder}: {error.strerror}") from None


def _repository_around(path: Path) -> list[Path]:
    real = path.resolve()
    try:
        return [Repository.around(next(folder for folder in (real, *real.parents) if folder.is_dir())).root]
    except GitError:
        return []
