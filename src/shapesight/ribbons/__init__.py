"""Long thin things: cracks, roads, rivers and fibres."""
