"""Connects hotcold to the programs that use it, and checks the result."""
