"""Makes JavaScript and TypeScript functions record which test files run them.

A marker is a statement put at the start of a function. It appends a *note* to a file: the function's number,
and under Jest and Vitest the test file. Those two load the code afresh for each test file. Other tools share
it among files, so their notes name none.
"""

import json
from string import Template

from greenproof.ecosystems.marking import Marking, Recorder

# It imports nothing, so that it suits both kinds of module and escapes a test's mocks of modules.
_RECORDER = Template("""
function $name(number) {
  const vitest = globalThis.__vitest_worker__;
  const jest = globalThis[Symbol.for("$$$$jest-matchers-object")];
  const place = vitest ? vitest.filepath : jest && jest.state && jest.state.testPath;
  if ($name[number] === (place || "")) return;
  const pools = vitest ? vitest.config.poolOptions || {} : {};
  const settings = vitest ? [vitest.config, pools.threads, pools.forks] : [];
  const isShared = settings.some((one) => one && one.isolate === false);
  const note = number + "\\t" + (place && !isShared ? place : "") + "\\n";
  const fs = globalThis.process.getBuiltinModule("fs");
  const file = fs.openSync($notes, fs.constants.O_WRONLY | fs.constants.O_APPEND);
  if (!(fs.writeSync(file, note) >= note.length)) throw new Error("the note was not written");
  fs.closeSync(file);
  $name[number] = place || "";
}
""")


def _with_recorder(recorder: Recorder, source: bytes) -> bytes:
    """On one line, which is as far as the type checker can be told to look away."""
    function = _RECORDER.substitute(name=recorder.name, notes=json.dumps(recorder.notes)).replace("\n", " ")
    return source + f"\n// @ts-ignore\n{function}\n".encode()


MARKING = Marking(
    statement=lambda recorder, number: f"{recorder.name}({number});",
    with_recorder=_with_recorder,
    place_of=lambda test: test.path,
)
