"""What the commands do beside one check: audits, batches, baselines, hooks and set-up."""
