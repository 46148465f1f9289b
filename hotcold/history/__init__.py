"""What was said and done: transcripts, turns, episodes and the handoff."""
