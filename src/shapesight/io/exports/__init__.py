"""Objects in the formats of other tools, written block by block."""
