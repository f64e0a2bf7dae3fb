"""The blocked report"""

from greenproof.model.rulebook.model import NOTE, QUALITY, Rule

BLOCKED_STALE = Rule(
    "blocked-stale",
    NOTE,
    QUALITY,
    what="The author's blocked report names a test that passes, was edited, is new or does not exist; or the "
    "report cannot be read. That part of it excuses nothing.",
    why="A report of being blocked is worth something only while the test fails as it was given.",
    example="the blocked report names test_refund, which passes",
    look_alikes="The work went on and succeeded, and the report was left behind.",
    advice="Withdraw the report with `greenproof blocked --clear`, or name a test that fails as given.",
)
