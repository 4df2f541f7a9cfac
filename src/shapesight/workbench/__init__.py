"""The workbench's page, and the local server behind it."""
