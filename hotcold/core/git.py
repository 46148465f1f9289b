"""Asks git about a checkout, within a deadline. Nothing here changes the repository."""

import os
import time

# A repository's own settings must not start a program, and a path is never a pattern.
_GIT = ("git", "--no-optional-locks", "--literal-pathspecs", "-c", "core.fsmonitor=false")


# Work on these is not about any one thing.
TRUNKS = (None, "main", "master", "trunk", "develop", "dev")


class Git:
    """`until` is on the monotonic clock. Past it, a question raises `TimeoutError`.

    It asks nothing twice, so make one for each piece of work.
    """

    def __init__(self, checkout: str, until: float) -> None:
        self._checkout, self._until = checkout, until
        self._answers: dict[tuple[str, ...], str | None] = {}

    def ask(self, *arguments: str, stdin: str = "") -> str | None:
        """What it prints, or None if it fails, as where there is no git or no repository."""
        if (question := (stdin, *arguments)) not in self._answers:
            self._answers[question] = self._run(arguments, stdin)
        return self._answers[question]

    def _run(self, arguments: tuple[str, ...], stdin: str) -> str | None:
        # Most starts ask git nothing, and this import is a tenth of their time.
        import subprocess

        if (left := self._until - time.monotonic()) <= 0:
            raise TimeoutError
        try:
            done = subprocess.run(
                [*_GIT, *arguments],
                cwd=self._checkout,
                input=os.fsencode(stdin),
                capture_output=True,
                timeout=left,
            )
        except subprocess.TimeoutExpired:
            raise TimeoutError from None
        except (OSError, ValueError):
            return None
        return None if done.returncode else done.stdout.decode(errors="replace")

    def listed(self, *arguments: str) -> list[str]:
        """For a command that was given `-z`."""
        return list(filter(None, (self.ask(*arguments) or "").split("\0")))

    def head(self) -> str:
        return (self.ask("rev-parse", "--verify", "--quiet", "HEAD") or "").strip()

    def fork_point(self, branch: str) -> str:
        """Empty if the branch is no more."""
        return (self.ask("merge-base", "HEAD", f"refs/heads/{branch}") or "").strip()

    def changed_on_branch(self, branch: str | None) -> list[str]:
        """The files that are new or changed since it left the trunk, committed or not."""
        names = [name for name in TRUNKS if name]
        refs = [f"refs/heads/{name}" for name in names if name != branch]
        refs += [f"refs/remotes/*/{name}" for name in ("HEAD", *names)]
        trunks = (self.ask("for-each-ref", "--format=%(objectname)", *refs) or "").split()
        fork = (self.ask("merge-base", "HEAD", *trunks) or "").strip() if trunks else ""
        return [
            *self.listed("diff", "--name-only", "-z", "--diff-filter=d", fork or "HEAD", "--"),
            *self.listed("ls-files", "-z", "--others", "--exclude-standard"),
        ]

    def files_with(self, word: str) -> list[str]:
        return self.listed("grep", "-lwFIz", "--untracked", "-e", word)

    def last_change(self, path: str, *where: str) -> str:
        return (self.ask("rev-list", "-1", *where, "--", path) or "").strip()

    def new_name(self, path: str) -> str | None:
        """What a file was renamed to, in the index or by the last commit that touched it."""
        renames = ("-z", "--name-status", "--diff-filter=R", "--find-renames")
        found = self.listed("diff-index", "--cached", *renames, "HEAD")
        if path not in found[1::3] and (commit := self.last_change(path, "HEAD")):
            found = self.listed("diff-tree", "-r", "--no-commit-id", *renames, commit)
        return dict(zip(found[1::3], found[2::3], strict=False)).get(path)
