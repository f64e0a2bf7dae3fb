"""Makes Java methods record which test classes run them.

A marker is a statement put at the start of a function. It appends a *note* to a file: the function's number,
and the source files on the stack, among which is that of the test's class.
"""

import json
import posixpath
from string import Template

from greenproof.ecosystems.marking import Marking, Recorder

# What runs while a class is initialised serves every later test, so its note names no file. Nor does the
# last note of a function that is called so often that reading each stack would hold up the tests.
_RECORDER = Template("""
@SuppressWarnings("all")
final class $name {
  private static final int MOST_STACKS = 20000;
  private static final int[] calls = new int[$count];
  private static final java.util.Set<String> written = new java.util.HashSet<String>();

  private $name() {}

  static synchronized void note(int number) {
    if (calls[number] > MOST_STACKS) {
      return;
    }
    calls[number]++;
    String note = number + (calls[number] > MOST_STACKS ? "" : files()) + "\\n";
    if (written.contains(note)) {
      return;
    }
    try (java.io.OutputStream notes = new java.io.FileOutputStream($notes, true)) {
      notes.write(note.getBytes(java.nio.charset.StandardCharsets.UTF_8));
    } catch (java.io.IOException error) {
      throw new java.lang.AssertionError(error);
    }
    written.add(note);
  }

  private static String files() {
    java.util.Set<String> names = new java.util.TreeSet<String>();
    for (StackTraceElement frame : new Throwable().getStackTrace()) {
      if (frame.getMethodName().equals("<clinit>")) {
        return "";
      }
      names.add(String.valueOf(frame.getFileName()));
    }
    StringBuilder joined = new StringBuilder();
    for (String name : names) {
      joined.append('\\t').append(name);
    }
    return joined.toString();
  }
}
""")


def _with_recorder(recorder: Recorder, source: bytes) -> bytes:
    notes = json.dumps(recorder.notes)
    return source + _RECORDER.substitute(name=recorder.name, count=recorder.limit, notes=notes).encode()


MARKING = Marking(
    statement=lambda recorder, number: f"{recorder.name}.note({number});",
    with_recorder=_with_recorder,
    place_of=lambda test: posixpath.basename(test.path),
)
