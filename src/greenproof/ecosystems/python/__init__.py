"""Python, with pytest's and unittest's ways of writing tests."""


def module_path(path: str) -> str:
    """The path by which a file is imported: no ending, and a package's folder for its `__init__`."""
    return path.removesuffix(".py").removesuffix("/__init__")
