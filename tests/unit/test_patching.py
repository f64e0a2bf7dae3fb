"""What is applied in memory must be what git would have made."""

import difflib
import random
from contextlib import closing

import pytest

from greenproof.inputs.sources.patching import plain_edits
from greenproof.model.errors import GitError
from greenproof.system.git import Repository

LINES = ["a\n", "b\n", "b\n", "\n", "-- a/x\n", "++ b/x\n", "c\r\n", "d\fe\n", "@@ -1 +1 @@\n"]


def random_patch(chance, files):
    path = chance.choice([*files, *files, "new.py", "src", "src/one.py/x", ".git/x"])
    old = files.get(path, [])
    new = [line for line in old if chance.random() > 0.15]
    new.insert(chance.randint(0, len(new)), chance.choice(LINES))
    names = f"a/{path}" if path in files else "/dev/null", f"b/{path}"
    lines = list(difflib.unified_diff(old, new, *names, n=chance.choice([0, 1, 3, 3])))
    if lines and chance.random() < 0.4:
        place = chance.randrange(len(lines))
        lines[place : place + 1] = chance.choice([[], [lines[place]] * 2, [lines[place].replace("1", "2")]])
    return "".join(lines).encode()


@pytest.mark.parametrize("seed", range(3))
def test_a_plain_patch_gives_what_git_gives(repo, tmp_path, seed):
    chance = random.Random(seed)
    files = {name: chance.choices(LINES, k=size) for name, size in (("src/one.py", 25), ("two.txt", 2))}
    commit = repo.commit({path: "".join(lines).encode() for path, lines in files.items()})
    plain = 0
    with closing(Repository(repo.root)) as repository:
        repository.write_objects_to(tmp_path / "objects")
        base = repository.tree(commit)
        for _ in range(80):
            diff = random_patch(chance, files) + random_patch(chance, files) * (chance.random() < 0.3)
            if edits := plain_edits(base, diff, "sha1"):
                plain += 1
                try:
                    assert dict(base.edited(edits)) == dict(repository.patched(commit, diff, 1)), diff
                except GitError as error:
                    pytest.fail(f"git refuses {diff!r}: {error}")
    assert plain > 10
