"""Bytes to located documents and back: encodings, JSON, YAML, limits, errors and findings."""
