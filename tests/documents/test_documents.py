"""Learning from a project's documents."""

import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hotcold.core.filters import Filters
from hotcold.documents import mirror, sections
from hotcold.forgetting import forget
from tests.support import git, make_repository


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def stored(world):
    ws = world.ws()
    return {m.content: m for m in ws.store.memories.each(Filters(ws.scope_ids()))}


def bodies(text):
    return [content.removeprefix("a > ") for content in sections.cut("a", text)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("# A\nType `<!--` here.\n# B\nNext.", ["A\nType `<!--` here.", "B\nNext."]),
        ("# A\n`<!--` and <!-- not\n  this --> stay", ["A\n`<!--` and  stay"]),
        ("# A\n```html\n<!-- kept -->\n```", ["A\n```html\n<!-- kept -->\n```"]),
        ("# A\n<!--\n# Draft\n\nHidden.\n-->\nShown.", ["A\nShown."]),
        ("# A\n<!-- never closed\nStill here.", ["A\n<!-- never closed\nStill here."]),
        ("# A\n````\n```\n# no\n````\n# B\nb", ["A\n````\n```\n# no\n````", "B\nb"]),
        ("# A\n```\n~~~ a\n```\n# B\nb", ["A\n```\n~~~ a\n```", "B\nb"]),
        ("  ## C#\n`dotnet test`", ["C#\n`dotnet test`"]),
        ("# A\n- one\n---\ntwo", ["A\n- one\n---\ntwo"]),
        ("# A\nFirst line\nB\n--\nb", ["A\nFirst line", "A > B\nb"]),
        ("# A\n[![ci](x.svg)](y)\n\n![i](i.png) Click it.", ["A\n![i](i.png) Click it."]),
        ("# A\n</div>\n\n---\n# To do\n# Never deploy on Fridays", ["Never deploy on Fridays"]),
        ("---\ntitle: A: b\n---\n# A\na", ["A\na"]),
        ("---\n\nOpening words.\n\n---\n# A\na", ["a\n---\n\nOpening words.\n\n---", "A\na"]),
    ],
)
def test_markdown_is_cut_as_it_is_rendered(text, expected):
    assert bodies(text) == expected


MARKUP = ["", "", "# H", "## C#", "```", "````", "~~~", "---", "===", "`<!--`", "- x", "<div>"]


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*MARKUP, *["words"] * 5]), max_size=25))
def test_no_words_are_lost(kinds):
    lines = [f"this is line number {n} here" if k == "words" else k for n, k in enumerate(kinds)]
    text = "\n".join(["# Top", *lines])
    whole = "\n".join(sections.cut("a", text))
    assert all(line in whole for line in lines if line.startswith("this"))


STAIRS = "The staging box sits under the stairs."
GUIDE = f"# Shop\n\n## Staging\n{STAIRS}\nIt is rebooted each Monday morning.\n"
CHANGES = {
    "another line": lambda text: text.replace("Monday", "Tuesday"),
    "the heading": lambda text: text.replace("Staging", "Test server"),
    "the wrapping": lambda text: text.replace("stairs.\n", "stairs. ").replace("sits ", "sits\n"),
}


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("how", ["forget", "correct", "forget the correction"])
def test_a_section_that_was_taken_back_does_not_return_when_its_file_changes(world, how, change):
    write(world.project / "README.md", GUIDE)
    mirror.learn(world.ws())
    (number,) = world.find("stairs")
    if how != "forget":
        number = world.save("The staging box is in the cloud.", supersedes=number)
    if how != "correct":
        forget.forget(world.ws(), number)
    write(world.project / "README.md", CHANGES[change](GUIDE))
    mirror.learn(world.ws())
    assert world.find("stairs") == []


def test_new_text_under_a_forgotten_heading_is_read_and_old_copies_go_too(world):
    for text in (GUIDE, "# Shop\n", GUIDE.replace("Monday", "Friday")):
        write(world.project / "README.md", text)
        mirror.learn(world.ws())
    forget.forget(world.ws(), *world.find("stairs"))
    assert "stairs" not in world.cli("export")
    write(world.project / "README.md", "# Shop\n\n## Staging\nPreviews are built for each branch.")
    mirror.learn(world.ws())
    assert len(world.find("previews")) == 1


def test_what_git_ignores_is_left_out_and_uses_none_of_the_limit(world, monkeypatch):
    make_repository(world.project)
    monkeypatch.setattr(mirror, "MAX_FILES", 4)
    write(world.project / ".gitignore", "docs/api/\n*.local.md\n")
    write(world.project / "docs/.gitignore", "pay*\n!pay-dates.md\n")
    names = ["api/a", "api/b", "api/c", "me.local", "pay", "pay-dates", "übung", "x.local"]
    for name in [*names, "wiki/open", "wiki/shut"]:
        write(world.project / f"docs/{name}.md", f"About {name}.")
    (world.project / "README.md").symlink_to("docs/pay.md")
    git(world.project, "add", "--force", "docs/x.local.md")
    make_repository(world.project / "docs/wiki")
    write(world.project / "docs/wiki/.gitignore", "shut.md")
    learnt = mirror.learn(world.ws())
    assert learnt.files == [f"docs/{n}.md" for n in ("pay-dates", "x.local", "übung", "wiki/open")]
    assert learnt.problems == ["Left out 6 files that git ignores."]

    write(world.project / ".git/info/exclude", "übung.md\nwiki\n")
    write(world.project / "docs/übung.md", "Now it is a diary.")
    world.session().start()
    assert world.find("diary übung") == []
    assert mirror.learn(world.ws()).counts["retired"] == 1 and world.find("open") == []


def test_rule_files_are_searchable_but_never_injected(world):
    write(world.project / ".claude/rules/db/money.md", "---\npaths:\n  - db/**\n---\nUse cents.")
    write(world.project / ".cursor/rules/ui.mdc", "---\nglobs: *.tsx\n---\n# UI\nNo modals.")
    mirror.learn(world.ws())
    found = stored(world)
    assert list(found) == [
        ".claude/rules/db/money.md\nUse cents.",
        ".cursor/rules/ui.mdc > UI\nNo modals.",
    ]
    assert not any(memory.fit_to_inject for memory in found.values())


START = """
import sys, time
from hotcold.hooks.runner import Runner
sys.addaudithook(lambda event, _: event == "subprocess.Popen" and print("process"))
payload = {"hook_event_name": "SessionStart", "session_id": "s", "cwd": sys.argv[2]}
Runner(sys.argv[1]).answer(payload, {})
print(*{"markdown_it", "yaml"} & set(sys.modules))
"""


def test_a_start_needs_the_parser_and_git_only_after_a_change(world):
    def used():
        command = [sys.executable, "-c", START, world.path, world.project]
        return set(subprocess.check_output(command, text=True).split())

    make_repository(world.project)
    write(world.project / "README.md", "# Shop\nGarden tools.")
    world.cli("bootstrap")
    used()
    assert used() == set()
    write(world.project / "README.md", "# Shop\nGarden tools, to the trade.")
    assert "markdown_it" in used()
