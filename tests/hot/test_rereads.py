"""The optional notice that a large file has been read whole again."""

import pytest

from tests.support import context_of


@pytest.fixture
def read(world):
    (world.project / "big.py").write_text("total += 1\n" * 3000)
    (world.project / "small.py").write_text("total += 1\n")
    session = world.session(real=True)

    def read(name="big.py", agent_id=None, **paging):
        arguments = {"file_path": str(world.project / name), **paging}
        fields = {"tool_name": "Read", "tool_input": arguments, "agent_id": agent_id}
        return context_of(session.fire("PostToolUse", **fields))

    read.session = session
    return read


def test_it_is_off_by_default(read):
    read.session.start()
    assert read() == read() == ""


def test_it_speaks_once_and_never_of_paging_a_change_or_a_compacted_read(world, read):
    world.configure("notice_rereads = true")
    read.session.start()
    assert read() == read(offset=100) == read(limit=50) == read(agent_id="a1") == ""
    assert read("small.py") == read("small.py") == ""
    assert "'big.py' whole" in read() and read() == ""
    read.session.edit("big.py")
    assert read() == ""
    read.session.compact()
    assert read() == "" and "has not changed" in read()
