"""Policies and scheduler configurations as classes, and what each release accepts."""
