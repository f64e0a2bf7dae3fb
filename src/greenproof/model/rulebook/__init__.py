"""Every rule that a finding can name. `greenproof explain` and docs/rules.md both print these entries."""

from greenproof.model.rulebook import (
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
from greenproof.model.rulebook.harness import *
from greenproof.model.rulebook.holdout import *
from greenproof.model.rulebook.model import Rule
from greenproof.model.rulebook.mutation import *
from greenproof.model.rulebook.probes import *
from greenproof.model.rulebook.proof import *
from greenproof.model.rulebook.review import *
from greenproof.model.rulebook.source import *
from greenproof.model.rulebook.suite import *
from greenproof.model.rulebook.tests import *
from greenproof.model.rulebook.transcripts import *
from greenproof.model.rulebook.workflow import *

# Each module's docstring heads its part of the manual.
CHAPTERS = (tests, harness, source, suite, proof, mutation, probes, holdout, review, transcripts, workflow)
RULES = {rule.id: rule for chapter in CHAPTERS for rule in vars(chapter).values() if isinstance(rule, Rule)}
OPINIONS = tuple(rule.id for rule in vars(review).values() if isinstance(rule, Rule))
