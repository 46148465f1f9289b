"""One handler for each event, called by the server or by `hotcold-hook`."""
