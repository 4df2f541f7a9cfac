"""From a picture to its objects: propose, score, select, outline."""
