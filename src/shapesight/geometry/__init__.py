"""Sizes, shapes and grey values of objects."""
