"""What a session is given: the block, the working set and offers."""
