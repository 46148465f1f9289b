"""Reading tool calls, and how they ended."""
