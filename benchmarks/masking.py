"""How much harmless text is masked, and how many random secrets are not.

The sessions were filtered to hold no secrets, and the retrieval sets are public code and bug
reports, so nearly every mask in them is a false one. `--show` prints the lines that changed.
"""

import argparse
import difflib
import random
import string
import time
from pathlib import Path

import harness

from hotcold.core.text.redact import MASK, redact

ALPHABETS = {
    "letters and digits": string.ascii_letters + string.digits,
    "base64": string.ascii_letters + string.digits + "+/",
    "lower case and digits": string.ascii_lowercase + string.digits,
    "hexadecimal": "0123456789abcdef",
    "with punctuation": string.ascii_letters + string.digits + "!#$%&*()-_=+[]?@^",
}
FORMS = (
    "DB_PASSWORD_PROD={}",
    'const apiKey: string = "{}";',
    "- name: API_TOKEN\n  value: {}",
    "password: {}",
    "here is my api key {}",
    "https://example.com/v1?key={}",
)


def strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings(item)


def sets(data):
    transcripts = sorted(data.glob("sessions/*/[0-9]*.jsonl"))
    lines = (line for path in transcripts for line in harness.read_lines(path))
    yield "sessions", (text for line in lines for text in strings(line.get("message")))
    for name in ("cosqa", "gitbugs"):
        records = harness.read_lines(data / "retrieval" / name / "corpus.jsonl")
        yield name, (record["text"] for record in records)


def false_masks(name, texts, show):
    # Shorter strings are mostly ids and the names of tools.
    texts = [text for text in dict.fromkeys(texts) if len(text) > 12]
    started = time.perf_counter()
    results = list(map(redact, texts))
    seconds, size = time.perf_counter() - started, sum(map(len, texts))
    changed = [(old, new) for old, new in zip(texts, results, strict=True) if old != new]
    for old, new in changed if show else ():
        print(name, *difflib.unified_diff(old.split("\n"), new.split("\n"), n=0), sep="\n")
    masks = sum(new.count(MASK) - old.count(MASK) for old, new in changed)
    return (
        name,
        f"{len(texts):,}",
        f"{size / 1e6:.1f}",
        len(changed),
        masks,
        f"{seconds / size * 1e9:.0f}",
    )


def missed(alphabet, length, chance, tries=200):
    """The share of values of which half or more is left."""
    secrets = ["".join(chance.choices(alphabet, k=length)) for _ in range(tries)]
    left = [
        any(
            half in redact(form.format(secret))
            for half in (secret[: length // 2], secret[length // 2 :])
        )
        for form in FORMS
        for secret in secrets
    ]
    return f"{sum(left) / len(left):.1%}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--show", action="store_true")
    options, chance = parser.parse_args(), random.Random(1)
    rows = [false_masks(name, texts, options.show) for name, texts in sets(options.data)]
    harness.print_table(
        ("Set", "Texts", "Million characters", "Changed", "Masks", "µs per 1,000"), rows
    )
    harness.print_table(
        ("Random values missed", "16 long", "32 long"),
        (
            (name, *(missed(letters, n, chance) for n in (16, 32)))
            for name, letters in ALPHABETS.items()
        ),
    )


if __name__ == "__main__":
    main()
