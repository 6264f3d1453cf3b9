"""The command line. No decisions are made here."""
