"""The manual and the help say what the product does."""

import json
import os
import re
import shlex
import tomllib

import pytest
import typer

from hotcold.cli.app import app
from hotcold.core.catalog import TOOLS
from hotcold.home.settings import Settings
from tests.support import CHECKOUT, denial

REFERENCE = (CHECKOUT / "docs" / "reference.md").read_text()
PAGES = [*CHECKOUT.glob("*.md"), *(CHECKOUT / "docs").glob("*.md")]


def commands(group, prefix="hotcold"):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, f"{prefix} {name}")
        else:
            yield f"{prefix} {name}", command


COMMANDS = dict(commands(typer.main.get_command(app)))


def test_the_example_config_has_every_setting_at_its_default():
    text = (CHECKOUT / "config.example.toml").read_text()
    shown = tomllib.loads("\n".join(re.findall(r"(?m)^# (\w+ = .*)", text)))
    assert shown == {name: field.default for name, field in Settings.model_fields.items()}


def test_every_tool_and_command_is_documented():
    assert [name for name in (*TOOLS, *COMMANDS) if not re.search(rf"`{name}[` ]", REFERENCE)] == []


def test_every_option_and_argument_is_documented(world):
    options = [p for command in COMMANDS.values() for p in command.params if p.opts[0][0] == "-"]
    names = [(*p.opts, *p.secondary_opts) for p in options if not p.hidden]
    with world.client() as call:
        tools = call.ask("list_tools").tools
    names += [(name,) for tool in tools for name in tool.input_schema["properties"]]
    assert [n for n in names if not any(re.search(rf"`{s}[` ]", REFERENCE) for s in n)] == []


def test_the_readmes_exchange_is_what_hotcold_says(world):
    told = (CHECKOUT / "README.md").read_text().partition("```text\n")[2].partition("```")[0]
    content, guard, command = re.search(
        r'(?s)remember\("(.*?)", guard=(\{.*?\})\).*Bash\((.*?)\)', told
    ).groups()
    with world.client() as call:
        saved = call("remember", content=content, guard=json.loads(guard))
    stopped = denial(world.session().attempt(command=command))
    said = " ".join(told.split())
    assert saved.splitlines()[0] in said and stopped in said


def test_every_command_has_an_example_that_parses():
    for name, command in COMMANDS.items():
        examples = re.findall(rf"Example: {name}\b(.*)", command.help)
        assert examples, name
        for example in examples:
            command.make_context(name, shlex.split(example.partition(" > ")[0])).close()


def test_the_table_for_other_services_names_real_tools():
    table = REFERENCE.partition("| Their tool")[2].partition("\n\n")[0]
    ours = re.findall(r"(?m)`(\w+)` \|$", table)
    assert len(ours) > 10 and set(ours) <= set(TOOLS)


def test_links_between_pages_lead_somewhere():
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), (page.name, path)
            if anchor:
                headings = re.findall(r"(?m)^#+ (.*)", target.read_text().lower())
                anchors = [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in headings]
                assert anchor in anchors, (page.name, anchor)


def examples(language):
    pages = [CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").glob("*.md"))]
    text = "\n".join(page.read_text(encoding="utf-8") for page in pages)
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", text)


def test_the_python_examples_run(world):
    for example in examples("python"):
        exec(example, {})
    assert "Prices are stored in cents" in world.cli("context", "-p", "shop")


# These need a model, a session or another program's store, or they do not end.
NOT_RUN = r"hotcold (ui|serve|doctor|reindex|import|sessions show)"


@pytest.mark.sqlite_only
def test_the_shell_examples_run(world, scratch_home):
    (scratch_home / "backups").mkdir()
    lines = [line for block in examples("sh") for line in block.splitlines()]
    lines = [line for line in lines if line.startswith("hotcold ") and not re.match(NOT_RUN, line)]
    assert len(lines) > 20
    for place, line in enumerate(lines):
        # Each meets a store that has the memories that it names.
        env = {"HOTCOLD_HOME": str(world.folder / f"home{place}")}
        notes = [{"id": n, "content": f"Rule {n} holds", "type": "preference"} for n in (1, 12)]
        notes += [{"id": n, "content": f"Use tool{n}"} for n in (42, 43)]
        waiting = {"status": "candidate"} if re.search("approve|reject", line) else {}
        stdin = "\n".join(json.dumps(note | waiting) for note in notes).encode()
        world.cli("import", "-", stdin=stdin, env=env)
        for command, needs in NEEDS.items():
            if command in line:
                world.cli(*needs, env=env)
        words = shlex.split(line.partition(" > ")[0], comments=True)[1:]
        world.cli(*map(os.path.expanduser, words), env=env)


GUARD = ["guard", "set", "m12", '{"command": "rm"}']
NEEDS = {
    "guard strict": GUARD,
    "guard off": GUARD,
    "unshare": ["share", "m42"],
    "restore": ["backup"],
    "token revoke": ["token", "create"],
}
