"""Count the lines of a log by level."""
