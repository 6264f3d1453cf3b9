"""Seeded questions for a real scheduler, drawn with the project's own testing kit."""
