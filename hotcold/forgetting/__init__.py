"""Deleting memories, with what is recorded as derived from them."""
