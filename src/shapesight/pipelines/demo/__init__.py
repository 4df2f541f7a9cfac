"""A drawn tray of parts, and a first scan of it."""
