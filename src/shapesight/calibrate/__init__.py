"""From pixels to real units."""
