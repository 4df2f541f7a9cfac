"""From rows to answers: counts, size distributions, and pass or fail."""
