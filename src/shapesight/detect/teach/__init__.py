"""Learning from annotated pictures which candidates are objects, and their names."""
