"""One package per language. Grammar names end here."""

import posixpath

from greenproof.languages import python
from greenproof.languages.model import Language

LANGUAGES: dict[str, Language] = {".py": python}


def language_of(path: str) -> Language | None:
    return LANGUAGES.get(posixpath.splitext(path)[1])
