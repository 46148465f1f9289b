"""The same server over streamable HTTP, for holders of tokens."""
