"""Which shapes are odd, where, and why."""
