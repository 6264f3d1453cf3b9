"""Builders, Hypothesis strategies and laws for testing scheduling rules."""
