"""Policies and scheduler configurations as classes, and the checks that both share."""
