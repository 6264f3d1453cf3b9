"""A Policy to an Algorithm, through the registry, providers, feature gates and options."""
