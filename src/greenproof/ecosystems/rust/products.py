"""Cargo's output reaches a run as a compiler cache (see cargo.py), and not as files of the copy."""

from greenproof.ecosystems.products import BuildProducts

PRODUCTS = BuildProducts(output_folders=("target",))
