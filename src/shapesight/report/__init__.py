"""Overlays and HTML reports."""
