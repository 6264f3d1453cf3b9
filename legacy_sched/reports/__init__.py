"""Showing results. No decisions are made here."""
