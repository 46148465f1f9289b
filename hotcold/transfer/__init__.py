"""Import, export, restoring and repair."""
