"""What both schedulers share."""
