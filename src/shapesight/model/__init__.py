"""Model files and their formats."""
