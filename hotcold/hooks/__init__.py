"""`hotcold-hook`: a fresh process on every event, so everything here is kept light."""
