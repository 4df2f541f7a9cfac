"""Naming shapes from examples."""
