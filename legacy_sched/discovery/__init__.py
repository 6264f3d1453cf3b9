"""Finds the scheduler that the user's files and flags describe.

`selection.discover` runs these steps, and returns a FoundScheduler:

1. `inventory` parses the inputs, and `contents` classifies each document, using `recognition`. A
   Policy or a configuration becomes a ConfigSource, and a scheduler's container becomes a Launch.
   `templates` masks unrendered Helm or Jinja first, and `obstacles` reports any that hides a needed
   value. `installers` reads the settings of kubeadm and its like, and `unread` names what is left.
2. `linking` merges the `copies` of each Launch, and follows the `references` from it to its
   configuration and its Policy.
3. `choosing` picks one scheduler if there are several.

`settings` then reads the FoundScheduler: `settings_of` merges its flags and configuration file, and
`algorithm_of` resolves its Policy with the `policy` package.
"""
