"""Everything that greenproof asks of git. Only a fetch writes to the user's repository, and only objects.

Trees are compared blob by blob: `git diff` and `git archive` obey `.gitattributes`, which the
change under check controls.
"""

from greenproof.system.git.commits import Commit
from greenproof.system.git.repository import Repository

__all__ = ["Commit", "Repository"]
