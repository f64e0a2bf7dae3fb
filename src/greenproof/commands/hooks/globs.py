"""Matches paths against the policy's patterns as `Globs` does, but without the cost of importing `re`."""


def matches(patterns: tuple[str, ...] | list[str], path: str) -> bool:
    """Whether the path, or a folder above it, matches. The last pattern that does decides; `!` negates."""
    if not path:
        return False
    names = path.split("/")
    matched = False
    for pattern in patterns:
        segments = _segments(pattern)
        if segments and _match_leading_names(segments, names):
            matched = not pattern.startswith("!")
    return matched


def _segments(pattern: str) -> list[str]:
    """A pattern with no slash inside it matches at any depth: `*.snap` gives `["**", "*.snap"]`."""
    body = pattern.removeprefix("!").rstrip().rstrip("/")
    if not body:
        return []
    if "/" not in body:
        return ["**", body]
    return body.removeprefix("./").lstrip("/").split("/")


def _match_leading_names(segments: list[str], names: list[str]) -> bool:
    positions = {0}  # each number of names that the segments so far can have matched
    for segment in segments:
        if segment == "**":
            positions = set(range(min(positions), len(names) + 1))
        else:
            positions = {at + 1 for at in positions if at < len(names) and _matches_name(segment, names[at])}
        if not positions:
            return False
    return True


def _matches_name(segment: str, name: str) -> bool:
    if "[" in segment or "?" in segment:
        from fnmatch import fnmatchcase  # It imports `re`, so only these rare patterns use it.

        return fnmatchcase(name, segment)
    literal = segment.replace("\\", "")
    if "*" not in literal:
        return name == literal
    first, *middle, last = literal.split("*")
    if not name.startswith(first):
        return False
    rest = name.removeprefix(first)
    for piece in middle:
        if piece not in rest:
            return False
        rest = rest[rest.index(piece) + len(piece) :]
    return rest.endswith(last)
