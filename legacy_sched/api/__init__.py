"""The public verbs, which wire the other packages together."""
