"""`holdout split`: holds back a share of each feature's tests, once both halves are seen to run.

The held-back tests move to a folder outside the repository, so that a change's author never sees them. A
feature is a part of the product, such as `tax`, named by a test's file or markers.
"""

from pathlib import Path

from greenproof.checks.context import Context
from greenproof.commands.split.splitter import Halves, Splitter
from greenproof.inputs.holdout import sealing
from greenproof.model.change import Blob
from greenproof.model.errors import CannotCheck, UsageError
from greenproof.model.text import count, some
from greenproof.system import scratch
from greenproof.system.destinations import refuse_stray_links

_NONE_HELD = "Tests that are skipped, inherited or called by others stay, as does a feature's only one."


def split(context: Context, folder: Path, share: float, seed: int) -> list[str]:
    """Splits the options' paths, and returns the lines to show. Changes nothing unless both halves run."""
    checkout = context.view.change.checkout
    assert checkout is not None
    sealing.require_new(folder, beside=checkout.root)
    splitter = Splitter(context, context.options.mutate_paths or [checkout.folder], share, seed)
    try:
        halves, notes = splitter.find_halves()
    except CannotCheck as error:
        raise UsageError(f"nothing was split: {error.message}", hint=error.hint) from None
    for path in halves.visible:
        refuse_stray_links((checkout.root / path).parent)
    if edited := [path for path in halves.visible if splitter.was_edited(path)]:
        raise UsageError(
            f"nothing was split: {some(edited)} changed while the tests ran", hint="Run it again."
        )
    _write(halves, checkout.root, folder)
    return [
        *_counts(halves, folder, seed),
        *notes,
        "Git history still holds the held-back tests: give the author the files without that history.",
        f"Next: commit the changed tests, and check the author's work with --holdout {folder}.",
    ]


def _write(halves: Halves, root: Path, folder: Path) -> None:
    """The held-back half is written first, so that no test is ever in neither place."""
    sealing.write_folder(folder, {path: Blob.of(data) for path, data in halves.held_out.items()})
    for path, data in halves.visible.items():
        try:
            scratch.write_atomically(root / path, data)
        except OSError as error:
            hint = f"The held-back tests are safe in {folder}."
            raise UsageError(f"cannot rewrite {path}: {error.strerror}", hint=hint) from None


def _counts(halves: Halves, folder: Path, seed: int) -> list[str]:
    features = halves.counts
    held = sum(feature.held for feature in features.values())
    total = sum(feature.total for feature in features.values())
    width = max(map(len, features))
    lines = [f"Held back {held:,} of {count(total, 'test function')} in {folder}, with seed {seed}:"]
    lines += [
        f"  {name:{width}}  {feature.held:,} of {feature.total:,}" for name, feature in features.items()
    ]
    if any(feature.held == 0 for feature in features.values()):
        lines.append(_NONE_HELD)
    return lines
