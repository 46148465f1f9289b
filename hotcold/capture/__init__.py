"""Reads what happened in a session."""
