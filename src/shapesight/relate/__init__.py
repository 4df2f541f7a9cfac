"""Relation graphs and complexes."""
