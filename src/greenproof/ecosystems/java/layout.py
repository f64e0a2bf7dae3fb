"""Which Java files are tests, as Maven and Gradle find them."""

from greenproof.ecosystems.layout import Layout
from greenproof.ecosystems.path_sets import PathSet
from greenproof.syntax.patterns import pattern


class JavaLayout(Layout):
    test_files = PathSet(r"[^/]*[a-z](Tests?|TestCase|IT)\.java$", r"(?<=/)Test[A-Z]\w*\.java$")
    never_tests = PathSet("src/main/")
    # Integration tests run only in a later phase of the build.
    overlooked = PathSet(r"src/test/(?!java/).*\.java$", endings=["IT.java"])
    about_the_project = PathSet(files=["pom.xml"], endings=[".gradle", ".gradle.kts"])
    test_path_hints = ("IT.java",)
    manifests = ("pom.xml",)
    workspace_files = (
        "pom.xml",
        "settings.gradle",
        "settings.gradle.kts",
        "build.gradle",
        "build.gradle.kts",
    )

    test_declaration = pattern(r"@Test\b")
    tests_are_inherited = True


LAYOUT = JavaLayout
