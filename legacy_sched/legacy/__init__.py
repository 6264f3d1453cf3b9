"""The v1.13 scheduler."""
