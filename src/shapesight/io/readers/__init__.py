"""The readers of picture files, one for each format. ``io.pictures`` chooses among them."""
