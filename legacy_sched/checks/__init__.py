"""The checks on a deployment: will this scheduler start on this release, and do its job?

Each check takes a Deployment (`deployment`) and gives Problems (`problem`). `check` prints them as
errors and warnings, `translate` prints their remedies as its checklist, and `migrate` makes their
changes, so that the three cannot disagree. `catalogue` lists the checks.
"""
