"""What Go's code generators write into a checkout."""

from greenproof.ecosystems.products import BuildProducts

PRODUCTS = BuildProducts(
    file_globs=(
        "*.syso",
        "*.pb.go",  # Protocol Buffers
        "*.pb.*.go",
        "*.connect.go",
        "zz_generated*.go",  # Kubernetes
        "*_gen.go",
        "*.gen.go",
        "*_generated.go",
        "*_string.go",  # stringer
        "*_templ.go",
        "*.sql.go",  # sqlc
        "mock_*.go",
        "*_mock.go",
    )
)
