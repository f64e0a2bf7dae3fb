"""A Java project is a Maven or Gradle build, with all its modules."""

from greenproof.ecosystems.java.gradle import Gradle
from greenproof.ecosystems.java.maven import Maven
from greenproof.ecosystems.toolchains import ToolchainProjects


class JavaProjects(ToolchainProjects):
    language = "java"
    toolchains = (Maven, Gradle)


PROJECTS = JavaProjects
