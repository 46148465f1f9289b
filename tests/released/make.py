"""Has a release write its stores: `python -m tests.released.make FORMAT`.

It needs Linux and PostgreSQL. The release runs with a /home and a host name of its own, so that
nothing of the machine gets into them. Beside each store is the release's export of it.
"""

import os
import re
import subprocess
import sys
import tempfile
from contextlib import closing

from tests.postgres import Postgres, programs
from tests.released import stores


def fill(code, folder, name, **settings):
    env = {"PATH": os.environ["PATH"], "HOME": "/home/dev", "PYTHONPATH": code}
    env |= {"HOTCOLD_SEMANTIC": "off", **settings}
    script = 'hostname laptop && mount -t tmpfs tmpfs /home && exec "$@"'
    confined = ["unshare", "--mount", "--uts", "--map-root-user", "sh", "-c", script, "sh"]
    command = [sys.executable, folder / "fill.py", folder / name]
    subprocess.run([*confined, *command], env=env, cwd=code, check=True)


def main(version):
    folder = stores.fixtures(version)
    with tempfile.TemporaryDirectory() as code, closing(Postgres()) as server:
        if not stores.unpack(version, code):
            sys.exit(f"The git history lacks {stores.COMMITS[version]}.")
        fill(code, folder, "sqlite")
        fill(code, folder, "postgres", HOTCOLD_DATABASE_URL=server.url(), HOTCOLD_USER=stores.USER)
        options = ("--schema=hotcold", "--column-inserts", "--no-owner", "--no-privileges")
        dump = subprocess.check_output([programs() / "pg_dump", *options, server.url()], text=True)
    # Without comments and psql's own commands, so that any client can load it.
    dump = re.sub(r"(?m)^(--.*|\\(un)?restrict .*|SET transaction_timeout.*|)\n", "", dump)
    (folder / "postgres.sql").write_text(dump, encoding="utf-8")


if __name__ == "__main__":
    main(int(sys.argv[1]))
