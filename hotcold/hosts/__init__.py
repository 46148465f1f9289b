"""What is particular to each host. `protocol.py` says what a module provides."""
