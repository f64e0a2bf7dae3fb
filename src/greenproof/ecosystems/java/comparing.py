"""What to know of a Maven or Gradle build, in any JVM language, to run tests before and after a change."""

from greenproof.ecosystems.comparing import Comparing, TestFileReach


class _Java(Comparing):
    test_file_reach = TestFileReach.PROJECT
    builds_modules_apart = True
    project_files = ("pom.xml", "build.gradle", "build.gradle.kts", "build.sbt")
    other_suffixes = (".kt", ".scala", ".groovy")


COMPARING = _Java()
