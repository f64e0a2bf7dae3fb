"""The rules about what an agent did and said. Each file holds a rule, or close kin, with its entry."""
