"""Two schedulers side by side: lockstep, outcomes and counterexamples."""
