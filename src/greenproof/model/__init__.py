"""Plain data that every other part shares: the change, the intent, the policy and the record."""
