"""Search: the full-text index, spelling, embeddings and `recall`."""
