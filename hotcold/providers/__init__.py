"""The ways out to a model that the user has set up."""
