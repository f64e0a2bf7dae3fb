"""Each run compiles Java afresh, so it needs nothing that Maven or Gradle wrote."""

from greenproof.ecosystems.products import BuildProducts

PRODUCTS = BuildProducts(output_folders=("target",))
