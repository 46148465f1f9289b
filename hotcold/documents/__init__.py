"""Learning from a project's documents, commits and skills."""
