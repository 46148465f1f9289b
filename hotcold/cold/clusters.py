"""Finds texts that are alike, by the cosine of their TF-IDF vectors."""

from collections.abc import Sequence

_ROWS_AT_ONCE = 200


def similar(texts: Sequence[Sequence[str]], least: float) -> dict[int, list[int]]:
    """For each text, given as its terms, the positions of the others at least this close."""
    if sum(map(bool, texts)) < 2:
        return {}
    from sklearn.feature_extraction.text import TfidfVectorizer

    vectors = TfidfVectorizer(analyzer=list, sublinear_tf=True).fit_transform(texts)
    near: dict[int, list[int]] = {}
    for start in range(0, len(texts), _ROWS_AT_ONCE):
        rows, columns = (vectors[start : start + _ROWS_AT_ONCE] @ vectors.T >= least).nonzero()
        for row, column in zip((rows + start).tolist(), columns.tolist(), strict=True):
            if row != column:
                near.setdefault(row, []).append(column)
    return {row: sorted(columns) for row, columns in near.items()}
