"""The dashboard's page times, as ratios to fetching its stylesheet in the same run."""

import argparse
import http.client
import random
import re
import shutil
import subprocess
import tempfile
import time
from collections import defaultdict
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from statistics import median, quantiles
from urllib.parse import urlencode

import harness
from bench import Bench, Corpus

from hotcold.core.model import RELATIONS, Memory
from hotcold.history import episodes
from hotcold.notes import linking
from hotcold.workspace import Workspace
from hotcold.workspace.home import Home

SIZES = (1000, 100_000)
ROUNDS = 41
BASELINE = "Stylesheet"


def furnish(home, bench):
    """Add what an import lacks: a link for every 10 memories, a candidate for every 100, and 200
    episodes. Return the id of the most used memory."""
    chance = random.Random(3)
    with closing(Home(str(home))) as opened:
        ws = Workspace(opened, source="user", project=str(bench.project))
        relations = [relation for relation in RELATIONS if relation != "supersedes"]
        with ws.store.write():
            for _ in range(bench.size // 10):
                linking.link(ws, *chance.sample(range(1, bench.size), 2), chance.choice(relations))
            ws.store.memories.add(
                Memory(
                    chance.choice(bench.corpus.queries),
                    status="candidate",
                    source="capture",
                    trust=chance.random(),
                    scope_id=ws.project_id(),
                )
                for _ in range(bench.size // 100)
            )
            for title in bench.corpus.queries[:200]:
                episodes.start(ws, title[:100])
        used = [number for _, number in ws.store.ledger.recently_used(ws.project_id(), 400)]
        return max(used, key=lambda number: ws.store.ledger.usage(number).uses)


@contextmanager
def dashboard(home, project):
    """Yield a function that times one request, on a new connection."""
    command = [harness.HOTCOLD, "ui", "--no-open", "--project", str(project)]
    env = harness.environment(home)
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as process:
        try:
            host, entry = re.search(r"http://([^/]+)(\S+)", process.stdout.readline()).groups()
            connection = http.client.HTTPConnection(host)
            connection.request("GET", entry)
            (welcome := connection.getresponse()).read()
            cookie = welcome.headers["set-cookie"].partition(";")[0]
            headers = {"Cookie": cookie, "Origin": f"http://{host}"}

            def timed(path, form=None):
                connection.close()
                started, address = time.perf_counter(), welcome.headers["location"] + path
                connection.request("POST" if form else "GET", address, form, headers)
                response = connection.getresponse()
                body = response.read()
                assert response.status == 200, body
                return 1000 * (time.perf_counter() - started)

            yield timed
        finally:
            process.terminate()


def requests(query, used, turn):
    return {
        BASELINE: ["static/dashboard.css"],
        "Hot tier": [""],
        "Search, newest": ["search"],
        "Search, a query": [f"search?{urlencode({'q': query})}"],
        "Search, a filter that nothing passes": ["search?min_importance=5"],
        "The most used memory": [f"memory/m{used}"],
        "Review": ["review"],
        "Tidy": ["tidy"],
        "Timeline": ["timeline"],
        "Work": ["work"],
        "Graph": ["graph"],
        "Usage": ["usage"],
        "Pin or unpin": ["do/unpin" if turn % 2 else "do/pin", "id=m7"],
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds retrieval/")
    parser.add_argument("--stores", type=Path, help="speed.py's stores, which are only copied")
    options = parser.parse_args()
    corpus, times = Corpus(options.data), defaultdict(lambda: defaultdict(list))
    harness.prepare()
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:
        servers = {}
        for size in SIZES:
            bench = Bench(options.stores or Path(scratch), corpus, size)
            home = shutil.copytree(bench.home, Path(scratch, f"copy-{size}"))
            used = furnish(home, bench)
            servers[size] = used, stack.enter_context(dashboard(home, bench.project))
        # Interleaved, so that a busy spell weighs on every figure alike.
        for turn, query in enumerate(corpus.queries[:ROUNDS]):
            for size, (used, timed) in servers.items():
                for name, request in requests(query, used, turn).items():
                    times[name][size].append(timed(*request))
    small, large = SIZES
    baseline = median(times[BASELINE][large])
    harness.print_table(
        ("Request", "Median ms", "Ratio", "p95 ms", f"Ratio to {small:,} memories"),
        (
            (
                name,
                f"{median(taken[large]):.1f}",
                f"{median(taken[large]) / baseline:.1f}",
                f"{quantiles(taken[large], n=20)[-1]:.0f}",
                f"{median(taken[large]) / median(taken[small]):.1f}",
            )
            for name, taken in times.items()
        ),
    )


if __name__ == "__main__":
    main()
