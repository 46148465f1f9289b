"""The releases: their code, from the git history, and the stores that they wrote."""

import io
import json
import shutil
import subprocess
import tarfile
from pathlib import Path

import psycopg

COMMITS = {1: "c476a50", 2: "05a1d2a"}
PROJECT, USER = "/home/dev/shop", "dev"


def fixtures(version):
    return Path(__file__).parent / f"format_{version}"


def unpack(version, folder):
    """Return whether the history has it. A shallow clone or a source archive does not."""
    if not shutil.which("git"):
        return False
    command = ["git", "archive", COMMITS[version]]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True)
    if done.returncode == 0:
        with tarfile.open(fileobj=io.BytesIO(done.stdout)) as archive:
            archive.extraction_filter = getattr(tarfile, "data_filter", None)
            archive.extractall(folder)
    return done.returncode == 0


def install(version, home, url=None):
    """Put a release's store in a home, or in the empty database at `url`."""
    if url:
        with psycopg.connect(url, autocommit=True) as connection:
            connection.execute((fixtures(version) / "postgres.sql").read_text(encoding="utf-8"))
    else:
        home.mkdir(exist_ok=True)
        shutil.copyfile(fixtures(version) / "sqlite.db", home / "hotcold.db")


def exported(version, on_postgres, suffix=".jsonl"):
    path = fixtures(version) / f"{'postgres' if on_postgres else 'sqlite'}{suffix}"
    return list(map(json.loads, path.read_text(encoding="utf-8").splitlines()))
