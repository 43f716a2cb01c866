"""Reading track files into the track table."""
