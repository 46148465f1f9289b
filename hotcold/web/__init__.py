"""The dashboard: pages and forms over `service`, on loopback, behind a token."""
