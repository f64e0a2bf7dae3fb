"""Held-out tests in JavaScript and TypeScript.

Held-out tests are those that the change's author never saw. A *control* is a test that must fail, added to
their files to expose a rigged run. Each `ControlForm` is a pattern that the file must match, and the code to
write if it does.
"""

import re

from greenproof.ecosystems.holdout import ControlForm, HoldoutSupport

# How a test speaks of its own file. To take its folder, or to define `__filename`, does not count.
_OWN_FILE = (
    r"(?<!dirname\()(?<!const )(?<!__filename = )"
    r"(\b__filename|import\.meta\.filename|fileURLToPath\(import\.meta\.url\))"
)


class _JavaScriptHoldout(HoldoutSupport):
    # The semicolon ends the file's last statement, which may have none.
    control_declarations = (
        ControlForm(r"(?m)^\s*it\(", ";it('zz{name}', () => {{ {check} }})"),
        ControlForm(r"(?m)^\s*test\(", ";test('zz{name}', () => {{ {check} }})"),
    )
    control_checks = (
        ControlForm(
            r"(?<![\w.])expect\(.*\)\.(toBe|toEqual|toStrictEqual|to\.equal|to\.eql)\(", "expect(1).{}(2)"
        ),
        ControlForm(
            r"(?<![\w.])(assert\.(?:equal|strictEqual|deepEqual|deepStrictEqual))\(", "{}(1, Number(2))"
        ),
    )

    def needs_own_file(self, text: str) -> bool:
        return bool(re.search(_OWN_FILE, text))


HOLDOUT = _JavaScriptHoldout()
