"""Answers an agent's hook: one JSON object in, at most one out, and always exit code 0.

The call before each tool must cost little more than starting Python. So this package's modules, but for
`session` and `commit`, import only what the interpreter has already loaded: not even `re` or `json`.
"""

import sys

from greenproof.commands.hooks import guard
from greenproof.commands.hooks.protocol import AGENTS, Call, decode
from greenproof.commands.hooks.state import State

__all__ = ["AGENTS", "serve"]
_MAX_INPUT_BYTES = 64 * 2**20


def serve(agent: str) -> None:
    call = Call(agent, {})
    try:
        data = sys.stdin.buffer.read(_MAX_INPUT_BYTES + 1)
        if len(data) > _MAX_INPUT_BYTES:
            raise ValueError(f"the input is larger than {_MAX_INPUT_BYTES // 2**20} MiB")
        call = Call(agent, decode(data.decode("utf-8", "replace")))
        answer = _answer(call)
    except Exception as error:  # noqa: BLE001 - a broken hook must not trap the agent, nor pass in silence
        said = f"greenproof could not check this: {str(error) or type(error).__name__}"
        print(ascii(said)[1:-1], file=sys.stderr)
        answer = call.allow(said)
    sys.stdout.write(answer)


def _answer(call: Call) -> str:
    state = State.of(call.cwd, f"{call.agent}-{call.session}") if call.event else None
    if state is None:
        return call.allow()
    if call.event != "tool" or not state.current():
        from greenproof.commands.hooks import session

        if call.event == "stop":
            return session.stop(call, state)
        session.start(call, state)
    reason = guard.objection(call, state) if call.event == "tool" else None
    return call.deny(reason) if reason else call.allow()
