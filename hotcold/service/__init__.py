"""Use cases, one module each. The adapters call nothing below this package."""
