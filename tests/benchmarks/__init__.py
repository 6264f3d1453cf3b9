"""Benchmarks and the made-up clusters they run on."""
