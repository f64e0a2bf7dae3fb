"""Go, with its `testing` package and testify."""
