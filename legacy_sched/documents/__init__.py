"""Reading and writing JSON and YAML with line numbers, plus input limits, errors and findings."""
