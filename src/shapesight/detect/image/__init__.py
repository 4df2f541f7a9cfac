"""A picture as detectors read it: planes, tiles and the background."""
