"""Saving, changing, linking and reviewing notes."""
