"""Makes Rust functions record which tests run them.

A marker is a statement put at the start of a function. It appends a *note* to a file: the function's number,
and the name of the test, after which the harness names its thread.
"""

import json
from string import Template

from greenproof.ecosystems.marking import Marking, Recorder

# It stands alone, so that it works in any module, and in a crate that does without `std`.
_MARKER = Template("""
#[allow(warnings, unused, unused_extern_crates, unused_qualifications, unused_results)] {
    extern crate std as $name;
    $name::thread_local!(static NOTED: $name::cell::Cell<bool> = $name::cell::Cell::new(false));
    if !NOTED.with(|noted| noted.replace(true)) {
        let thread = $name::thread::current();
        let test = thread.name().unwrap_or("").rsplit("::").next().unwrap_or("");
        let note = $name::format!("$number\\t{}\\n", test);
        let mut notes = $name::fs::OpenOptions::new().append(true).open($notes).unwrap();
        $name::io::Write::write_all(&mut notes, note.as_bytes()).unwrap();
    }
};
""")


def _statement(recorder: Recorder, number: int) -> str:
    notes = json.dumps(recorder.notes, ensure_ascii=False)
    return _MARKER.substitute(name=recorder.name.lower(), number=number, notes=notes).replace("\n", " ")


MARKING = Marking(
    statement=_statement,
    with_recorder=lambda recorder, source: source,
    place_of=lambda test: test.name[-1],
)
