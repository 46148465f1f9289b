"""Edits the hosts' settings."""
