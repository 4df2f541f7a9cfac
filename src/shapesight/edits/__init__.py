"""What a user has corrected by hand: the file that keeps it, and how it changes a scan."""
