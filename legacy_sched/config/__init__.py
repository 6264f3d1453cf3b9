"""Policies and scheduler configurations as classes, and the checks that both share.

`policy`, `v1alpha1` and `modern` mirror the three file formats. `validation` reports what a
scheduler refuses to load, and `lint` warns of what loads but misbehaves.
"""
