"""The cold tier: understanding a query, finding candidates and ranking them."""
