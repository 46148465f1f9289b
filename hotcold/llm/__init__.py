"""Optional help from models: the providers, and the checks on what they say."""
