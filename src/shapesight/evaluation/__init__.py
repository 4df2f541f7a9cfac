"""Scoring found objects against annotations."""
