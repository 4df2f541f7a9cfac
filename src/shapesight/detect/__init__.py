"""From a picture to its objects: a detector gives masks and scores, which are then outlined."""
