"""Notes that travel with the repository, under `.hotcold/notes/`."""
