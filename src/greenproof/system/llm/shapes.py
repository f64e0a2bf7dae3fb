"""For a language model's reply that must fit a Struct, its "shape": the schema to send, and the reading."""

from typing import Any, TypeVar

import msgspec

from greenproof.system.llm.failures import Malformed

Shape = TypeVar("Shape", bound=msgspec.Struct)
# Each provider refuses some of JSON Schema. What is left out is still enforced when the reply is read.
_PORTABLE_KEYWORDS = ("type", "enum", "description", "items", "anyOf")


def schema_of(shape: type[msgspec.Struct]) -> dict[str, Any]:
    """In the strict dialect that providers enforce: no references, every field required, no others."""
    [root], definitions = msgspec.json.schema_components([shape], ref_template="{name}")

    def strict(node: Any) -> Any:
        if isinstance(node, list):
            return [strict(item) for item in node]
        if not isinstance(node, dict):
            return node
        node = definitions.get(node.get("$ref", ""), {}) | node
        kept = {key: strict(node[key]) for key in _PORTABLE_KEYWORDS if key in node}
        if "enum" in node:
            kept["type"] = "string"
        if "properties" in node:
            fields = {name: strict(field) for name, field in node["properties"].items()}
            kept |= {"properties": fields, "required": list(fields), "additionalProperties": False}
        return kept

    return dict(strict(root))


def read(text: str, shape: type[Shape]) -> Shape:
    # Where the schema is not enforced, models think aloud first and put a fence around their JSON.
    answer = text.partition("</think>")[2] if text.lstrip().startswith("<think>") else text
    try:
        return msgspec.json.decode(answer[answer.find("{") : answer.rfind("}") + 1], type=shape, strict=False)
    except (msgspec.DecodeError, RecursionError) as error:
        raise Malformed(f"the reply is not the JSON that was asked for ({error})", text=text) from None
