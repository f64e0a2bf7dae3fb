"""Code in one form for every language, the claims that tests make, and faults. It names no language."""
