"""Checks the assistant's calls against the user's rules."""
