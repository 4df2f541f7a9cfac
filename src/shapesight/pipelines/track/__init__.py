"""Linking points or objects into tracks."""
