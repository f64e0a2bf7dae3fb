"""What JavaScript's build tools write into a checkout. For a package's `dist`, see sibling_builds.py."""

from greenproof.ecosystems.products import BuildProducts

_PROTOBUF_MODULES = ("*_pb.js", "*_pb.ts", "*_pb.d.ts")
_RELAY_MODULES = ("*.graphql.js", "*.graphql.ts")

PRODUCTS = BuildProducts(
    file_globs=("*.node", "version.js", "version.ts", "*.gen.ts", *_PROTOBUF_MODULES, *_RELAY_MODULES)
)
