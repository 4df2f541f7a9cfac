"""Linking objects from frame to frame."""
