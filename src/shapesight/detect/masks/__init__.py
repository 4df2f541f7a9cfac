"""Pictures that already are masks or label images."""
