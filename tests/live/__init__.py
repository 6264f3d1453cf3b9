"""Tests of reading a live cluster, against a mock API server on 127.0.0.1."""
