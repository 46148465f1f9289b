"""What the pages say is true, and can be read."""

import itertools
import random

import pytest
from playwright.sync_api import expect

from hotcold.core.model import RELATIONS
from hotcold.forgetting import forget
from hotcold.notes import deferred, editing, linking, review
from hotcold.reports import browsing, status
from hotcold.store.links import Link
from hotcold.web import layout, wording
from tests.support import ids_in, make_repository

FACT = "Invoices are archived in the ledger bucket every night"


def add(page, content):
    if not page.is_visible("#add-content"):
        page.click("#add-open")
    page.fill("#add-content", content)
    page.click("#add-save")


def test_all_that_is_in_the_block_is_listed_and_can_be_demoted(site, page):
    decision = site.save("Prices are in cents", memory_type="decision", importance=5)
    (in_hand,) = site.load({"content": "The cart is cached", "files": ["cart.py"]})
    site.work(times=5)
    session = site.session()
    session.start()
    session.prompt("Go on")
    session.edit("cart.py")
    session.stop()
    assert sorted(ids_in(site.block())) == [decision, in_hand]
    site.visit(page)
    for number, claim in ((decision, "key decision"), (in_hand, "working set")):
        expect(page.locator(f"#hot #row-m{number} .badge")).to_have_text(claim)
        page.get_by_role("button", name=f"Demote m{number}").click()
        expect(page.locator("#block")).not_to_contain_text(f"[m{number}]")


def test_a_note_with_no_place_says_why_and_offers_what_works(site, page):
    pinned = site.save(FACT, pin=True)
    site.visit(page)
    add(page, f"{FACT} too")
    expect(page.get_by_role("status")).to_contain_text(
        f"not hot. It says much the same as m{pinned}"
    )
    expect(page.locator("#left-out")).to_have_count(0)
    page.click("#restated a.words")
    expect(page.locator(".moves button")).to_have_text([f"Pin m{pinned + 1}"])
    page.click(".moves button")
    expect(page.locator("#tier")).to_have_text("hot")


def test_a_chosen_project_is_shown_beside_its_own_claude_md(site, page):
    number = site.save(FACT)
    (site.project / "CLAUDE.md").write_text(f"- {FACT}.\n")
    site.visit(page, f"memory/m{number}")
    expect(page.locator("#reason")).to_contain_text("already says it")
    expect(page.locator(".moves button")).to_have_count(0)


def test_all_that_was_left_out_can_be_reached(site, page):
    ids = [site.save(f"Shelf {n} holds item{n} and part{n}") for n in range(35)]
    site.visit(page)
    expect(page.locator("#left-out li")).to_have_count(10)
    listed = page.locator(".row .ref").all_text_contents()
    page.click("a[rel=next]")
    expect(page.locator("#left-out li")).to_have_count(5)
    expect(page.locator("#left-out")).to_be_in_viewport()
    listed += page.locator("#left-out .ref").all_text_contents()
    assert sorted(int(label[1:]) for label in listed) == ids


def test_the_score_and_the_usage_add_up(site, page):
    number, pinned = site.save(FACT), site.save("Deploys happen on Tuesdays", pin=True)
    given = len(site.block())
    site.work(number)
    report = status.hot_tier(site.ws())
    site.visit(page, f"memory/m{number}")
    total, odds, score = map(float, page.locator(".total td:last-child").all_text_contents())
    assert total == odds and score == pytest.approx(odds / (1 + odds), abs=0.001)
    assert score == pytest.approx(report["hot"][1]["score"], abs=0.001)
    expect(page.locator("#score")).to_contain_text("Uses, halved every session")

    site.visit(page, "usage")
    figures = page.locator(".figures b").all_text_contents()
    assert figures[:4] == ["0", "1", f"{given}", "100%"]
    assert figures[5:7] == [f"{report['chars_on_standing'] / given:.0%}", "0%"]
    editing.unpin(site.ws(), pinned)
    forget.forget(site.ws(), number)
    page.reload()
    expect(page.locator(".figures b")).to_have_text(figures)


def test_the_timeline_and_work_tell_what_a_session_had_and_did(site, page):
    used, _ = site.save(FACT), site.save("Thumbnails are square")
    (cold,) = site.load("Refunds take five days")
    session = site.session()
    session.start()
    session.prompt(f"Rename the billing helpers throughout the package, as m{cold} says")
    for number in range(45):
        session.edit(f"part{number}.py")
    session.run("make lint")
    session.run("make test", "Exit code 1", failed=True)
    session.reply(f"Done, keeping to [m{used}] and [m{cold}].")
    session.stop()

    site.visit(page, "timeline")
    expect(page.locator(".session b")).to_contain_text("Rename the billing helpers")
    expect(page.locator(".session .facts span")).to_contain_text(
        ["45 files", "given 2 memories", "used 2"]
    )
    page.click("nav >> text=Work")
    expect(page.locator("#episodes")).to_contain_text("45 files")
    expect(page.locator(".file:has(.bad)")).to_have_text("make test failed")


def test_the_menu_tells_namesakes_apart_and_counts_what_is_active(site, page):
    site.save(FACT)
    review.reject(site.ws(), site.propose("Proposal about tax"))
    twin = site.folder / "twin" / "shop"
    (twin / ".git").mkdir(parents=True)
    with site.home.store.write():
        site.ws(folder=str(twin)).ensure_scope("project")
    site.visit(page)
    name = f"{site.folder.name}/shop"
    expect(page.locator("#switcher summary b")).to_have_text(name)
    expect(page.locator("#switcher [aria-current] span")).to_have_text([name, "1"])
    for other in ("twin/shop", "untouched"):
        page.click("#switcher summary")
        page.click(f"#switcher a:has-text('{other}')")
        expect(page.locator("#switcher summary b")).to_have_text(other)


def test_code_is_shown_as_code_and_saved_as_typed(site, page):
    typed = "    retry(3)\n    wait()\n\nOr, with `backoff`:\n```python\nif a:\n    b()\n```"
    site.visit(page)
    add(page, typed)
    page.click("#hot a.words")
    expect(page.locator("#content")).not_to_contain_text("`")
    code = page.locator("#content code").all_text_contents()
    assert code == ["    retry(3)\n    wait()", "backoff", "if a:\n    b()"]
    assert site.memory(site.hot()[0]).content == typed


def test_no_word_of_a_note_is_hidden_by_how_it_is_shown():
    chance, parts = (
        random.Random(1),
        ["```", "~~~", "`", "\n", "\n\n", "\r", "    ", "\t", " ", "<!--"],
    )
    for _ in range(500):
        content = "".join(
            f"{chance.choice(parts)}{chance.choice(['', f'w{n}'])}" for n in range(12)
        )
        shown = "".join(piece.target + piece.text for piece in wording.note(content))
        assert [c for c in shown if c.isalnum()] == [c for c in content if c.isalnum()], content


def test_a_message_has_buttons_for_its_own_commands_only(site, page):
    old = site.save("The ` timeout is 30 seconds, see `hotcold pin m1`")
    site.visit(page)
    add(page, "The ` timeout is 60 seconds, see `hotcold pin m1`")
    toast = page.locator(".toast", has_text="may conflict")
    expect(toast.locator("form button")).to_have_text([f"Supersede m{old}", "Undo"])
    expect(toast).not_to_contain_text("hotcold link")
    toast.locator("form button").first.click()
    expect(page.get_by_role("status")).to_contain_text("Linked")
    assert site.memory(old).status == "superseded"


def test_tidy_settles_each_kind_with_a_button(site, page):
    site.save("The timeout is 30 seconds")
    new = site.save("The timeout is 60 seconds")
    task = deferred.add(site.ws(), "Move refunds to the payment queue")
    site.ahead = 60
    session = site.session()
    session.prompt("Move refunds to the payment queue")
    session.edit("refunds.py")
    session.stop()
    session.fire("SessionEnd", reason="other")
    site.visit(page, "tidy")
    page.get_by_role("button", name=f"Rate m{new} wrong").click()
    page.get_by_role("button", name=f"Finish d{task.id}").click()
    expect(page.locator("main")).to_contain_text("Nothing needs tidying")
    assert "30 seconds" in site.block() and deferred.listed(site.ws()) == []


def test_sharing_and_a_repositorys_rule_that_waits(site, page):
    make_repository(site.project)
    number, folder = site.save(FACT), site.project / ".hotcold" / "notes"
    site.visit(page, f"memory/m{number}")
    page.click("#share-open")
    page.click("#share-save")
    expect(page.get_by_role("status")).to_contain_text(f"Wrote m{number} to .hotcold/notes/")
    (file,) = folder.glob("*.md")
    assert FACT in file.read_text()

    (folder / "tabs.md").write_text("---\ntype: preference\n---\nIndent with tabs\n")
    site.propose("Proposal about tax")
    page.click("nav >> text=Review")
    expect(page.locator("#candidates > li")).to_have_count(2)
    expect(page.locator("nav .count")).to_have_text("2")
    page.locator(".row", has_text="tabs.md").get_by_role("button", name="Approve").click()
    expect(page.locator("nav .count")).to_have_text("1")
    assert "Indent with tabs" in site.block()

    page.click("nav >> text=Shared")
    page.click(f"#unshare-open-m{number}")
    page.click(f"#unshared-m{number}")
    expect(page.locator("#notes > li")).to_have_count(1)
    assert not file.exists() and site.memory(number).status == "active"


@pytest.mark.parametrize(("memories", "links"), [(4, 9), (55, 100)])
def test_nothing_in_the_graph_covers_anything_and_links_can_be_traced(site, page, memories, links):
    ids, ws, chance = (
        site.load(*(f"Part {n}" for n in range(memories))),
        site.ws(),
        random.Random(2),
    )
    relations = [relation for relation in RELATIONS if relation != "supersedes"]
    made = chance.sample(
        [(*p, r) for p in itertools.permutations(ids, 2) for r in relations], links
    )
    with ws.together():
        for link in made:
            linking.link(ws, *link)
    number = made[0][0]
    site.visit(page, "graph")
    expect(page.locator("#link-table tbody tr")).to_have_count(links)
    site.visit(page, "graph", around=number, depth=3)
    places = page.locator(".node, .arrow text").evaluate_all(
        "all => all.map((each) => each.getBoundingClientRect().toJSON())"
    )
    for a, b in itertools.combinations(places, 2):
        apart = (a["right"] <= b["left"], a["bottom"] <= b["top"])
        assert any(apart) or b["right"] <= a["left"] or b["bottom"] <= a["top"]

    own = {f"m{a} {r.replace('_', ' ')} m{b}" for a, b, r in made if number in (a, b)}
    page.hover(f"#node-m{number}")
    expect(page.locator(".arrow.lit")).to_have_count(len(own))
    assert set(page.locator("#traced b").all_text_contents()) == own
    page.get_by_label(f"Centre on m{number}", exact=True).click()
    expect(page.locator(".node.centre")).to_be_in_viewport()
    expect(page.locator(".arrow.lit")).to_have_count(len(own))

    page.fill("#around", "banana")
    page.click("#centre")
    expect(page.get_by_role("alert")).to_contain_text("is not an id")
    expect(page.locator("#around")).to_have_value("banana")
    expect(page.locator("#link-table tbody tr")).to_have_count(links)


def test_a_large_graph_is_cut(site):
    ids, ws = site.load(*(f"Part {n}" for n in range(100))), site.ws()
    with ws.together():
        for place, number in enumerate(ids[1:]):
            linking.link(ws, number, ids[place // 3], "depends_on")
    for found in (browsing.link_map(ws), browsing.link_map(ws, site.memory(ids[0]), 3)):
        assert found.partial and 30 < len(found.memories) <= browsing.MAX_NODES
        boxes = [box.id for box in layout.around(min(found.memories), found.links).boxes]
        assert len(boxes) == len(set(boxes)) and set(boxes) <= found.memories.keys()
    assert sorted(boxes) == sorted(found.memories)
    assert browsing.link_map(ws, site.memory(ids[0])).depth == 2
    assert "only the newest" in site.get("graph")


def test_each_arrow_runs_from_its_first_box_to_its_second():
    chance = random.Random(3)
    for _ in range(30):
        ends = [chance.sample(range(1, 9), 2) for _ in range(12)]
        links = dict.fromkeys(Link(a, chance.choice(RELATIONS), b, 0) for a, b in ends)
        drawing = layout.around(ends[0][0], list(links))
        boxes = {box.id: box for box in drawing.boxes}
        drawn = [arrow for arrow in drawing.arrows if arrow.path]
        assert len(drawn) >= len(boxes) - 1
        for link, path, *_ in drawn:
            first, *_, last = path[1:].split("L")
            for point, box in ((first, boxes[link.from_id]), (last, boxes[link.to_id])):
                x, y = map(float, point.split())
                assert x - box.x in (0, box.width) and 0 < y - box.y < box.height


def test_the_page_for_a_wrong_link_is_styled(server, page):
    assert page.goto(f"{server.origin}/?token=stale").status == 403
    expect(page.locator("h1")).to_have_text("This link is not current")
    expect(page.locator(".card")).to_have_css("border-radius", "12px")
    assert server.root not in page.content()
