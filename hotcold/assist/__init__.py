"""Work for an optional model, and its queue."""
