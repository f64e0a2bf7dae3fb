"""The only callers of git, child processes, the sandbox, the file system's scratch space and models."""
