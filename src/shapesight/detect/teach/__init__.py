"""Learning from annotated scenes which candidates are objects, and their names."""
