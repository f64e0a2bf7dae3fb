"""Rewrites a Go file so that its functions record that they ran, and under which package's tests.

A marker is a call, put at the start of a function, of the recorder below. The first time that it runs, it
appends the function's number and the folder of the package under test to a file of notes. `$name` is unique
to the file, so nothing that is added clashes with the project's own names.
"""

import json
import posixpath
import re
from string import Template

from greenproof.ecosystems.marking import Marking, Recorder

_PACKAGE_CLAUSE = re.compile(rb"^package[ \t]+\w+", re.MULTILINE)
_IMPORTS = Template('; import (${name}Fmt "fmt"; ${name}OS "os"; ${name}Path "path"; ${name}Sync "sync")')
# `go test` starts each test program in its package's folder. Any other program is a test's child.
_RECORDER = Template("""
var ${name}Once [$count]${name}Sync.Once

var ${name}Place = func() string {
	if len(${name}OS.Args) == 0 || ${name}Path.Ext(${name}OS.Args[0]) != ".test" {
		return ""
	}
	folder, _ := ${name}OS.Getwd()
	return folder
}()

func $name(number int) {
	${name}Once[number].Do(func() {
		file, err := ${name}OS.OpenFile($notes, ${name}OS.O_WRONLY|${name}OS.O_APPEND, 0)
		if err == nil {
			defer file.Close()
			_, err = ${name}Fmt.Fprintf(file, "%d\\t%s\\n", number, ${name}Place)
		}
		if err != nil {
			${name}OS.Exit(1)
		}
	})
}
""")


def _with_recorder(recorder: Recorder, source: bytes) -> bytes:
    """The imports go on the `package` line and the recorder at the end, so that no line moves."""
    imports = _IMPORTS.substitute(name=recorder.name).encode()
    notes = json.dumps(recorder.notes, ensure_ascii=False)
    declarations = _RECORDER.substitute(name=recorder.name, count=recorder.limit, notes=notes)
    return _PACKAGE_CLAUSE.sub(lambda clause: clause[0] + imports, source, count=1) + declarations.encode()


MARKING = Marking(
    statement=lambda recorder, number: f"{recorder.name}({number})",
    with_recorder=_with_recorder,
    place_of=lambda test: posixpath.dirname(test.path) or ".",
)
