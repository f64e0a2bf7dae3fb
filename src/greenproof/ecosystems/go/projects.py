"""A Go project is a module, with its go.mod."""

from greenproof.ecosystems.go.runner import Go
from greenproof.ecosystems.toolchains import ToolchainProjects


class GoProjects(ToolchainProjects):
    language = "go"
    toolchains = (Go,)


PROJECTS = GoProjects
