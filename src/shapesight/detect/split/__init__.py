"""Declumping: cutting touching objects apart."""
