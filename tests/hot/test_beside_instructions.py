import pytest

from hotcold.hosts.instructions import slug
from tests.support import context_of, ids_in

RULE = "Always run the linter before pushing."
SAID = "# Rules\n\n- Be brief.\n- Run the **linter** before\n  you push.\n"


def put(file, text=SAID):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)


@pytest.mark.parametrize(
    "place",
    [
        "CLAUDE.md",
        ".claude/rules/a/b.md",
        "~/.claude/CLAUDE.md",
        "~/{auto}",
        "docs/more.md",
    ],
)
def test_what_the_hosts_files_say_is_not_injected(world, scratch_home, place):
    world.save(RULE, memory_type="preference")
    put(world.project / "CLAUDE.md", "See @docs/more.md")
    assert ids_in(world.block()) == [1]
    place = place.format(auto=f".claude/projects/{slug(str(world.project))}/memory/MEMORY.md")
    put(scratch_home / place[2:] if place[0] == "~" else world.project / place)
    session = world.session()
    assert ids_in(session.start()) == [] == ids_in(session.submit("push it to the remote"))
    assert "already says it" in world.cli("why", "m1") and world.find("linter") == [1]


@pytest.mark.parametrize(
    "text",
    [
        "Never run the linter before pushing.",
        "Run the linter weekly.",
        "---\npaths: [a]\n---\n" + SAID,
    ],
)
def test_a_file_that_says_something_else_or_is_not_loaded_hides_nothing(world, text):
    world.save(RULE, memory_type="preference")
    put(world.project / ".claude" / "rules" / "lint.md", text)
    assert ids_in(world.block()) == [1]


def test_another_host_and_a_chat_do_not_have_claude_md(world):
    world.save(RULE, memory_type="preference")
    put(world.project / "CLAUDE.md")
    event = {"hook_event_name": "SessionStart", "session_id": "a", "cwd": str(world.project)}
    assert ids_in(context_of(world.run_hook(event, "--host", "codex"))) == [1]
    with world.client() as call:
        assert ids_in(call("get_context", project=str(world.project))) == [1]


@pytest.mark.parametrize("before", [None, b"# Shop", b"\xef\xbb\xbf# Shop\r\n\r\n- Be brief.\r\n"])
def test_a_proven_rule_is_appended_once_in_the_files_own_form(world, before):
    world.save("Sign every tag.", memory_type="preference")
    for _ in range(2):
        world.save(RULE, memory_type="preference")
    file = world.project / "CLAUDE.md"
    if before:
        file.write_bytes(before)
    assert world.cli("rules") == f"- {RULE}\n"
    assert "Added 1 rule" in world.cli("rules", "--append", file)
    assert "already says" in world.cli("rules", "m2", "--append", file)
    end = b"\r\n" if before and b"\r" in before else b"\n"
    assert file.read_bytes().startswith(before or b"") and ids_in(world.block()) == [1]
    assert file.read_bytes().split(end)[-2:] == [f"- {RULE}".encode(), b""]
