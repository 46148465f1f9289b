"""Finds secrets for `text.redact`: by their own format, by their place, or by a label.

Each pattern has cue strings, and is compiled only when one is present: compiling them all would
cost a hook more than the rest of its work. Every repeat is bounded or possessive.
"""

MASK = "[REDACTED]"
# Stands in where there is no room for a mask. No secret is shorter.
SHORT_MASK = "\N{FULL BLOCK}"

Span = tuple[int, int]
