"""Finding, naming, measuring and judging the objects of a batch of pictures."""
