"""Interactive segmentation of a batch: the workbench without its page."""

BY_HAND = "like", "min_score", "reference"
"""The options of a scan that the workbench's own tools stand for."""
