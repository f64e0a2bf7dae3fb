"""Every rule that a finding can name. `greenproof explain` and docs/rules.md both print these entries."""

from greenproof.rulebook import (
    harness,
    holdout,
    mutation,
    probes,
    proof,
    review,
    source,
    suite,
    tests,
    transcripts,
    workflow,
)
from greenproof.rulebook.harness import *
from greenproof.rulebook.holdout import *
from greenproof.rulebook.model import Rule
from greenproof.rulebook.mutation import *
from greenproof.rulebook.probes import *
from greenproof.rulebook.proof import *
from greenproof.rulebook.review import *
from greenproof.rulebook.source import *
from greenproof.rulebook.suite import *
from greenproof.rulebook.tests import *
from greenproof.rulebook.transcripts import *
from greenproof.rulebook.workflow import *

# Each module's docstring heads its part of the manual.
CHAPTERS = (tests, harness, source, suite, proof, mutation, probes, holdout, review, transcripts, workflow)
RULES = {rule.id: rule for chapter in CHAPTERS for rule in vars(chapter).values() if isinstance(rule, Rule)}
OPINIONS = tuple(rule.id for rule in vars(review).values() if isinstance(rule, Rule))
