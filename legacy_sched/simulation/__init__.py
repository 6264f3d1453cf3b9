"""Pods through a queue on a virtual clock."""
