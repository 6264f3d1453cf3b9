"""Tests that put their questions to real Kubernetes binaries."""
