"""From an old scheduler to a modern configuration, with a finding for all that changes."""
