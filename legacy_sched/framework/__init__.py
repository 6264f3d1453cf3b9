"""The v1.34 scheduling framework."""
