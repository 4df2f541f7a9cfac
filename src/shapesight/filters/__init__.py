"""Whole-picture filters."""
