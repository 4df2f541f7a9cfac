"""Moved to ``first_pass``."""
