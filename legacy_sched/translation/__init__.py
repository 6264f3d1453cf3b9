"""Translates an old scheduler to a modern configuration, with a finding for each change.

`translator.translate_scheduler` takes a FoundScheduler from `discovery` and runs these steps:

1. Fill a Plan (`plan`) with the filters, score weights and plugin args that the profile needs.
   `from_policy` does so for a Policy or a provider, and `from_profile` for a half-migrated
   configuration. Both pass their rules to `filters` and `scores`, which record for each rule a
   verdict: a finding that it is kept, approximated or lost.
2. `layout` writes the Plan as plugins enabled and disabled at the target's extension points.
3. `surroundings` carries over the other settings, such as leader election.
4. The output is loaded as the target would load it, so that a refusal is reported now.
5. The checks of `legacy_sched.checks` list what to change around the file, such as flags and RBAC.

The result is a Translation (`result`), which prints as YAML or as a ConfigMap (`config_map`).
"""
