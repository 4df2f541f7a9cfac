"""Ways to guess at objects. Each offers many; the scorer decides."""
