"""Files in and out: exports, imports and traces."""
