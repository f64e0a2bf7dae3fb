"""A JavaScript project is a package whose package.json starts a known test tool."""

from greenproof.ecosystems.javascript.runner import Node
from greenproof.ecosystems.toolchains import ToolchainProjects


class JavaScriptProjects(ToolchainProjects):
    language = "javascript"
    toolchains = (Node,)


PROJECTS = JavaScriptProjects
