"""A change, understood: the role of each file, the edits to tests, and the four sides to run."""
