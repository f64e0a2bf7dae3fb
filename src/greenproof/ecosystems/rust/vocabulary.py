"""What names mean in Rust, rstest and proptest."""

from greenproof.syntax.patterns import NameSet
from greenproof.syntax.vocabulary import COMMON_PRINTERS, COMMON_SKIPS, Vocabulary

VOCABULARY = Vocabulary(
    skips=NameSet(*COMMON_SKIPS),
    printers=NameSet(*COMMON_PRINTERS, "println!", "eprintln!"),
    assumptions=NameSet("assume!"),  # the reader drops the `prop_` of proptest's macros
    fixture_marks=NameSet("**fixture**"),
    library_functions=NameSet("assert", "expect"),
    pair_functions=NameSet("enumerate"),
)
