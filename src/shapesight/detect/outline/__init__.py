"""From masks to sub-pixel outlines."""
