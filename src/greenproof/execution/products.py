"""The ignored files that runs get without being asked.

People ignore their secrets too, so only names that a build tool gives to its output belong here.
"""

import fnmatch
import posixpath
import re

_COMPILED = ("*.so", "*.so.[0-9]*", "*.pyd", "*.dylib", "*.dll", "*.node", "*.wasm", "*.a", "*.syso")
_VERSION_MODULES = (
    "_version.py",
    "_version.pyi",
    "version.py",
    "__version__.py",
    "_version_meson.py",
    "_scm_version.py",
    "_static_version.py",
    "version.js",
    "version.ts",
)
_PROTOBUF_MODULES = (
    "*_pb2.py",
    "*_pb2.pyi",
    "*_pb2_grpc.py",
    "*_pb2_grpc.pyi",
    "*.pb.go",
    "*.pb.*.go",
    "*.connect.go",
    "*_pb.js",
    "*_pb.ts",
    "*_pb.d.ts",
)
_GENERATED_CODE = (
    "parsetab.py",  # PLY
    "lextab.py",
    "*_rc.py",  # Qt
    "ui_*.py",
    "zz_generated*.go",
    "*_gen.go",
    "*.gen.go",
    "*_generated.go",
    "*_string.go",  # stringer
    "*_templ.go",
    "*.sql.go",  # sqlc
    "mock_*.go",
    "*_mock.go",
    "*.gen.ts",
    "*.graphql.js",  # Relay
    "*.graphql.ts",
)
_TRANSLATIONS = ("*.mo", "*.qm")
_METADATA_FOLDERS = (".egg-info", ".dist-info")

_NAMES = (*_COMPILED, *_VERSION_MODULES, *_PROTOBUF_MODULES, *_GENERATED_CODE, *_TRANSLATIONS)
_ANY_NAME = re.compile("|".join(map(fnmatch.translate, _NAMES)))


def is_build_product(path: str) -> bool:
    folder, name = posixpath.split(path)
    return folder.endswith(_METADATA_FOLDERS) or _ANY_NAME.match(name) is not None
