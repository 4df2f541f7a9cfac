"""Find the objects in a picture, measure them, name them, and show which are odd and why."""
