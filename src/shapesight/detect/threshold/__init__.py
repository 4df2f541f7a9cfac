"""Segmentation by thresholds, for plain pictures."""
