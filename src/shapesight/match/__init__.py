"""How far one shape is from another."""
