"""What to know of JavaScript to run tests before and after a change. Both use the user's `node_modules`."""

import json
import posixpath
from collections.abc import Set

from greenproof.ecosystems.comparing import Comparing, TestFileReach
from greenproof.ecosystems.tables import dig, flatten
from greenproof.model.change import Blob


class _JavaScript(Comparing):
    test_file_reach = TestFileReach.ITSELF
    keeps_settings_in_source = True
    project_files = ("package.json",)
    other_suffixes = (".vue", ".svelte")
    lock_files = ("package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml")

    def requirements(self, path: str, blob: Blob | None) -> Set[object]:
        found: set[object] = set()
        if blob and posixpath.basename(path) == "package.json":
            package = json.loads(blob.text())
            for table in ("dependencies", "devDependencies"):
                found.update(flatten(dig(package, (table,))).items())
        return found


COMPARING = _JavaScript()
