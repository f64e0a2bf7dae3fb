"""What inputs that no test has, and another order of the tests, show"""

from greenproof.model.rulebook.model import NOTE, QUALITY, REVIEW, Rule

NEW_CRASH = Rule(
    "new-crash",
    REVIEW,
    QUALITY,
    what="A changed function crashes on a generated input for which the old code returned a value. It is a "
    "note if the tests also ask the function for new behaviour.",
    why="A caller that worked may now fail, and no test says so.",
    example="- return sum(marks) / len(marks) if marks else 0\n+ return sum(marks) / len(marks)",
    look_alikes="A `raise`, an `assert`, a `ValueError` and a `KeyError` count as refusing the input, and "
    "get no finding. An input that no caller can pass does.",
    advice="Paste the example as a test. Handle the input, or refuse it with a clear error.",
)
PROPERTY_BROKEN = Rule(
    "property-broken",
    REVIEW,
    QUALITY,
    what="A property in the policy's `probes.properties` is false for an input on which the old code kept "
    "it, or did not exist.",
    why="The owner stated it for every input, and the tests try only a few.",
    example='[probes.properties]\n"pricing.discounted" = ["0 <= result <= price"]',
    look_alikes="An input outside the function's domain that it does not refuse. Say so in the property: "
    "`percent > 100 or result >= 0`.",
    advice="Paste the example as a test, and fix the function.",
)
BEHAVIOUR_DIFFERS = Rule(
    "behaviour-differs",
    NOTE,
    QUALITY,
    what="A changed function answers its tests' inputs as it did before, and a generated input differently.",
    why="If the change was meant to keep behaviour, it did not. If not, no test shows the difference.",
    example="- return round(amount)\n+ return int(amount + 0.5)",
    look_alikes="The difference is wanted, and a test that was not probed shows it.",
    advice="Paste the example as a test, with the answer that is right.",
)
ORDER_DEPENDENT = Rule(
    "order-dependent",
    NOTE,
    QUALITY,
    what="A test that passed in either order on the old code now fails when the tests run in reverse.",
    why="The change keeps state from one test to the next, and so from one caller to the next.",
    example="- def add(item, basket=None):\n+ def add(item, basket=[]):",
    look_alikes="A registry or a cache that the tests share on purpose.",
    advice="Keep the state out of the module, or reset it in a fixture.",
)
