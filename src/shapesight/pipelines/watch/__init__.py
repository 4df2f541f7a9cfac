"""A scan of each picture as it arrives in a folder or from a camera."""
