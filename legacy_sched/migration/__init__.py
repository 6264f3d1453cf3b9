"""Turns the checks' changes into edits of the user's own files.

`plan` gathers the edits. `destination` decides where the new configuration goes; `workload`,
`installers` and `rbac` make the edits of a pod, of an installer's settings and of the roles. Edits
that cannot be made safely are left to the user, with their exact text (`edit_group`).
"""
