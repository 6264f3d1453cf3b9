"""What each release accepts and how it behaves, as data."""
