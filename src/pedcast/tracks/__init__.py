"""Files to one validated track table."""
