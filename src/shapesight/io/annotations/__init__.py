"""Annotations, in the formats that labelling tools write."""
