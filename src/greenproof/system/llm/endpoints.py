"""Where a model is asked, and which key may go there."""

import os
from typing import NamedTuple
from urllib.parse import urlsplit

from greenproof.model.policy import Model
from greenproof.system.llm.failures import Unavailable

_PROVIDERS = {"openai": "https://api.openai.com/v1", "anthropic": "https://api.anthropic.com"}


class Endpoint(NamedTuple):
    url: str
    variable: str  # that holds its key

    @property
    def key(self) -> str:
        return os.environ.get(self.variable, "").strip()


def endpoint_of(model: Model) -> Endpoint:
    """A repository's policy can name any URL, so the environment alone pairs a key with a host."""
    prefix = model.protocol.upper()
    if model.url:
        endpoint = Endpoint(model.url, key_variable(model.url))
    else:
        url = os.environ.get(f"{prefix}_BASE_URL") or _PROVIDERS[model.protocol]
        endpoint = Endpoint(url, f"{prefix}_API_KEY")
        if not endpoint.key:
            raise Unavailable(
                f"{model} needs a key, and {endpoint.variable} is not set",
                hint=f"Set it, or name a server of your own: {model}@http://127.0.0.1:8080",
            )
    if not (endpoint.key.isascii() and endpoint.key.isprintable()):
        raise Unavailable(f"{endpoint.variable} holds characters that no key has")
    return endpoint


def key_variable(url: str) -> str:
    """The variable that holds a server's key: `GREENPROOF_KEY_LLM_EXAMPLE_COM` for `https://llm.example.com`.

    No two hosts share a variable: a dot becomes one underscore, and a hyphen two.
    """
    parts = urlsplit(url)
    port = parts.port or (80 if parts.scheme == "http" else None)
    host = (parts.hostname or "").replace("-", "__").replace(".", "_").replace(":", "_")
    variable = f"GREENPROOF_KEY_{host.upper()}"
    return f"{variable}_{port}" if port else variable
