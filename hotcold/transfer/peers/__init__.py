"""Readers of other memory services' stores. `recognise.recognise` is the way in."""
