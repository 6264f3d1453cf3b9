"""Kubernetes objects as frozen classes that hold only what a scheduler reads."""
