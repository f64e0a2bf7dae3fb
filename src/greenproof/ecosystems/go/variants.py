"""Go's part in running variants."""

import re

from greenproof.ecosystems.go.marking import MARKING
from greenproof.ecosystems.go.overlay import open_overlay_route
from greenproof.ecosystems.variants import VariantSupport

VARIANTS = VariantSupport(
    build_failure=re.compile(r"\[(build|setup) failed\]"),
    marking=MARKING,
    fast_routes=open_overlay_route,
)
