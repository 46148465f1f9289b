"""TF-IDF over character trigrams, which sees what a stemmer misses, in any language.

It is fitted on the few candidates of one search. scikit-learn's vectoriser ranks as well, but
takes a second to load and longer than the rest of a search to run.
"""

from collections.abc import Sequence

_CHARS = 600


def cosines(query: str, texts: Sequence[str]) -> list[float]:
    """Of the query with each text. All are terms with spaces between."""
    import numpy as np  # Hooks import this package, and never rank.

    every = [f" {text[:_CHARS]} \0" for text in (query, *texts)]
    chars = np.frombuffer("".join(every).encode("utf-32-le", "replace"), np.uint32).astype(np.int64)
    first, second, third = chars[:-2], chars[1:-1], chars[2:]
    is_in_a_word = (first > 0) & (second > ord(" ")) & (third > 0)
    owners = np.repeat(np.arange(len(every)), list(map(len, every)))[:-2][is_in_a_word]
    known, grams = np.unique(
        (first << 42 | second << 21 | third)[is_in_a_word], return_inverse=True
    )
    cells, counts = np.unique(owners * len(known) + grams, return_counts=True)
    owners, grams = np.divmod(cells, len(known) or 1)
    rarity = 1 + np.log((1 + len(every)) / (1 + np.bincount(grams)))
    weights = (1 + np.log(counts)) * rarity[grams]
    wanted = np.bincount(grams, weights * (owners == 0))
    products = np.bincount(owners, weights * wanted[grams], len(every))
    norms = np.sqrt(np.bincount(owners, weights**2, len(every)))
    return list(map(float, products[1:] / np.maximum(norms[0] * norms[1:], 1e-9)))
