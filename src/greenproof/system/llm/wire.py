"""Sends one request to a language model, by OpenAI's protocol or by Anthropic's.

It uses their makers' SDKs, which also retry and wait out rate limits.
"""

from importlib import import_module
from typing import Any, Literal, NamedTuple
from urllib.parse import urlsplit

import msgspec
from msgspec import Struct

from greenproof.model.policy import Model
from greenproof.model.text import clip
from greenproof.system.llm.endpoints import Endpoint
from greenproof.system.llm.failures import Malformed, Rejected, Unavailable

Ending = Literal["whole", "cut off", "refused"]
_RETRIES = 4
_PLAIN_HEADERS = ("host", "accept", "content-", "user-agent", "anthropic-version", "x-stainless-")
_STATUSES_OF_A_BAD_REQUEST = (400, 413, 422)


class Message(NamedTuple):
    role: Literal["user", "assistant"]
    text: str


class Request(NamedTuple):
    system: str
    messages: tuple[Message, ...]
    temperature: float | None
    seed: int | None
    max_tokens: int
    schema: dict[str, Any] | None


class Answer(NamedTuple):
    text: str
    ending: Ending
    input_tokens: int | None
    output_tokens: int | None


class _ChoiceMessage(Struct):
    content: str | None = None
    refusal: str | None = None


class _Choice(Struct):
    message: _ChoiceMessage
    finish_reason: str | None = None


class _Block(Struct):
    type: str
    text: str = ""


class _Usage(Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None


class _Body(Struct):
    """A response in either protocol. OpenAI's has `choices`, and Anthropic's `content` and `stop_reason`."""

    choices: list[_Choice] = []
    content: list[_Block] | None = None
    stop_reason: str | None = None
    usage: _Usage | None = None


_ENDINGS: dict[str | None, Ending] = {
    **dict.fromkeys(("length", "max_tokens", "model_context_window_exceeded"), "cut off"),
    **dict.fromkeys(("content_filter", "refusal"), "refused"),
}


class Wire:
    def __init__(self, model: Model, endpoint: Endpoint, timeout_seconds: float) -> None:
        self._model, self._endpoint = model, endpoint
        self._is_openai = model.protocol == "openai"
        try:
            self._sdk = sdk = import_module(model.protocol)
        except ImportError:
            raise Unavailable(
                f"{model} needs the {model.protocol} package",
                hint="Install greenproof with its `models` extra.",
            ) from None
        # A server with a URL of its own gets its key from the hook, and the SDK gets only a placeholder.
        hooks = {"request": [self._only_our_key]} if model.url else {}
        client_class = sdk.OpenAI if self._is_openai else sdk.Anthropic
        self._client = client_class(
            base_url=endpoint.url,
            api_key="none" if model.url else endpoint.key,
            max_retries=_RETRIES,
            timeout=sdk.Timeout(timeout_seconds, connect=min(timeout_seconds, 10)),
            # A redirect would carry the key to a host that it was not meant for.
            http_client=sdk.DefaultHttpxClient(follow_redirects=False, event_hooks=hooks),
        )

    def _only_our_key(self, request: Any) -> None:
        """The SDKs add headers from the environment, which are meant for their makers."""
        for name in [name for name in request.headers if not name.lower().startswith(_PLAIN_HEADERS)]:
            del request.headers[name]
        if key := self._endpoint.key:
            request.headers.update(
                {"authorization": f"Bearer {key}"} if self._is_openai else {"x-api-key": key}
            )

    def send(self, request: Request) -> Answer:
        try:
            raw = self._to_openai(request) if self._is_openai else self._to_anthropic(request)
        except self._sdk.APIStatusError as error:
            status, key = error.status_code, self._endpoint.key
            said = clip(error.response.text.replace(key, "***") if key else error.response.text, 300)
            hint = f"Its key is read from {self._endpoint.variable}." if status in (401, 403) else None
            failure = Rejected if status in _STATUSES_OF_A_BAD_REQUEST else Unavailable
            raise failure(f"{self._model} answered {status}: {said}", hint=hint) from None
        except self._sdk.APIError as error:
            raise Unavailable(f"{self._model} cannot be reached: {str(error).rstrip('.')}") from None
        return self._answer(raw.http_response.read())

    def _to_openai(self, request: Request) -> Any:
        system = [{"role": "system", "content": request.system}] if request.system else []
        # OpenAI's newer models refuse the old name, and some other servers ignore the new one.
        is_openais_own = (urlsplit(self._endpoint.url).hostname or "").endswith((".openai.com", ".azure.com"))
        length_option = "max_completion_tokens" if is_openais_own else "max_tokens"
        shape = {"name": "reply", "strict": True, "schema": request.schema}
        return self._client.chat.completions.with_raw_response.create(
            model=self._model.name,
            messages=[*system, *_turns(request)],
            **_without_none(
                temperature=request.temperature,
                seed=request.seed,
                response_format=request.schema and {"type": "json_schema", "json_schema": shape},
                **{length_option: request.max_tokens},
            ),
        )

    def _to_anthropic(self, request: Request) -> Any:
        output_config = request.schema and {"format": {"type": "json_schema", "schema": request.schema}}
        return self._client.messages.with_raw_response.create(
            model=self._model.name,
            messages=_turns(request),
            max_tokens=request.max_tokens,
            # Not every version of the SDK has an argument for these.
            extra_body=_without_none(temperature=request.temperature, output_config=output_config),
            **_without_none(system=request.system or None),
        )

    def _answer(self, content: bytes) -> Answer:
        try:
            body = msgspec.json.decode(content, type=_Body)
        except (ValueError, RecursionError):
            body = _Body()
        counts = body.usage or _Usage()
        if body.choices:
            said, reason = body.choices[0].message, body.choices[0].finish_reason
            ending = _ENDINGS.get("refusal" if said.refusal else reason, "whole")
            text = said.content or said.refusal or ""
            return Answer(text, ending, counts.prompt_tokens, counts.completion_tokens)
        if body.content is None:
            raise Malformed(
                f"{self._model} answered outside its protocol: {clip(content.decode(errors='replace'))}",
                hint="Check the URL: for an OpenAI-compatible server it usually ends in /v1.",
            )
        text = "".join(block.text for block in body.content if block.type == "text")
        return Answer(
            text, _ENDINGS.get(body.stop_reason, "whole"), counts.input_tokens, counts.output_tokens
        )


def _turns(request: Request) -> list[dict[str, str]]:
    return [{"role": role, "content": text} for role, text in request.messages]


def _without_none(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}
