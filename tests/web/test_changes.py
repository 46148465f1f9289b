"""No click, key or stale tab changes the wrong thing, and nothing typed is lost."""

from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from hotcold.cold import graph
from hotcold.forgetting import forget
from hotcold.notes import deferred, editing, linking, review
from tests.support import ids_in

WORDS = ("tax", "ids", "css", "logs")


def statuses(site, ids):
    return [site.memory(number).status for number in ids]


def proposals(site):
    """In the order of their rows."""
    return [site.propose(f"Proposal about {word}") for word in WORDS][::-1]


def undo(page, said):
    page.locator(".toast", has_text=said).get_by_role("button", name="Undo").click()


@contextmanager
def slow_store(site):
    """Another writer has the store, so each change waits."""
    with site.home.store.write():
        yield


def test_a_note_of_another_project_opens_under_that_projects_name(site, page):
    rule = site.save("Keep replies short in every review", memory_type="preference", scope="global")
    (theirs,) = site.load({"content": "Pallets are wrapped twice", "project": "yard"})
    linking.link(site.ws(), theirs, rule)
    site.visit(page, "graph")
    expect(page.locator("main")).to_contain_text("No links yet")
    site.visit(page, f"memory/m{rule}")
    expect(page.locator(".row", has_text="Pallets")).to_contain_text("in yard")
    page.click("text=Pallets are wrapped twice")
    expect(page.locator("#home")).to_have_text("in yard")
    expect(page.locator("#switcher summary")).to_have_text("Project yard")
    forget.forget(site.ws(), rule)


@pytest.mark.parametrize("way", ["row", "ticked", "its page"])
def test_every_approve_button_takes_the_rewording(site, page, way):
    number = site.propose("Proposal about ids")
    site.visit(page, f"memory/m{number}" if way == "its page" else "review")
    page.click("#edit-open" if way == "its page" else f"#reword-m{number} summary")
    page.fill("textarea[data-text-of]", "Ids are never reused")
    if way == "ticked":
        page.check(".tick")
    page.click("#approve-several" if way == "ticked" else f"#approve-m{number}")
    expect(page.get_by_role("status")).to_contain_text(f"Your wording of m{number} is saved")
    assert f"[m{number}] Ids are never reused" in site.block()
    expect(page.locator(".rescued")).to_have_count(0)


def test_a_held_key_acts_once_and_that_can_be_undone(site, page):
    ids = proposals(site)
    tasks = [deferred.add(site.ws(), f"Look at {word}").id for word in WORDS][::-1]
    for path, first, second, said in (
        ("review", f"#reject-m{ids[0]}", f"#reject-m{ids[1]}", "Rejected"),
        ("work", f"#finish-d{tasks[0]}", f"#finish-d{tasks[1]}", "Finished"),
    ):
        site.visit(page, path)
        page.focus(first)
        page.keyboard.down("Enter")
        expect(page.locator(second)).to_be_focused()
        for _ in range(5):
            page.keyboard.down("Enter")
        page.keyboard.up("Enter")
        undo(page, said)
        expect(page.locator(first)).to_be_visible()
    assert statuses(site, ids) == ["candidate"] * 4 and len(deferred.listed(site.ws())) == 4


def test_ticked_rows_are_decided_and_undone_together(site, page):
    ids = proposals(site)
    site.visit(page, "review")
    page.click("#reject-several")
    expect(page.get_by_role("alert")).to_contain_text("Tick at least one")
    page.check("[data-all]")
    page.uncheck(f"#row-m{ids[3]} .tick")
    page.click("#approve-several")
    expect(page.locator("#candidates > li")).to_have_count(1)
    assert sorted(site.hot()) == sorted(ids[:3])
    undo(page, "Approved")
    expect(page.locator("#candidates > li")).to_have_count(4)
    assert site.hot() == [] and {site.memory(number).trust for number in ids} == {0.5}

    for word in WORDS:
        deferred.add(site.ws(), f"Look at {word}")
    site.visit(page, "work")
    page.check("[data-all]")
    page.click("#finish-several")
    page.click("#closed summary")
    page.locator("#closed button").first.click()
    expect(page.locator("#tasks > li")).to_have_count(1)


def test_undoing_a_demotion_brings_back_the_pin_unless_it_has_changed_again(site, page):
    number = site.save("Deploys happen on Tuesdays", pin=True)
    site.visit(page, f"memory/m{number}")
    page.click(f"#tier-m{number}")
    undo(page, "Demoted")
    expect(page.locator("#reason")).to_have_text("It is pinned.")
    page.click(f"#pin-m{number}")
    expect(page.locator("#reason")).to_contain_text("on trial")
    site.save("Deploys happen on Mondays", supersedes=number)
    undo(page, "Unpinned")
    expect(page.get_by_role("alert")).to_contain_text("changed again")
    assert not site.memory(number).pinned


def test_clicks_and_typing_during_a_slow_save_all_count(site, page):
    ids = proposals(site)
    site.visit(page, "review")
    with slow_store(site):
        page.dblclick(f"#reject-m{ids[0]}")
        page.click(f"#approve-m{ids[1]}")
        page.click(f"#reject-m{ids[2]}")
        expect(page.locator("button[aria-busy]")).to_have_count(3)
        page.click("nav >> text=Hot tier")
    expect(page.locator(f"#hot #row-m{ids[1]}")).to_be_visible()
    assert statuses(site, ids) == ["rejected", "active", "rejected", "candidate"]

    page.click("#add-open")
    page.fill("#add-content", "Logs are JSON")
    with slow_store(site):
        page.click("#add-save")
        page.fill("#add-content", "The next thought")
    expect(page.locator("#hot")).to_contain_text("Logs are JSON")
    expect(page.locator("#add-content")).to_have_value("The next thought")


def test_a_second_click_on_the_spot_counts_or_is_said_not_to(site, page):
    ids = proposals(site)
    site.visit(page, "review")
    page.hover(f"#reject-m{ids[0]}")
    mouse = page.context.new_cdp_session(page)
    box = page.locator(f"#reject-m{ids[0]}").bounding_box()
    start = page.evaluate("Date.now() / 1000")
    for count, (later, left) in enumerate([(0, 3), (0.1, 3), (0.4, 2)], 1):
        for kind in ("mousePressed", "mouseReleased"):
            where = {"x": box["x"] + 9, "y": box["y"] + 9, "timestamp": start + later}
            click = {"type": kind, "button": "left", "clickCount": count}
            mouse.send("Input.dispatchMouseEvent", where | click)
        expect(page.locator("#candidates > li")).to_have_count(left)
    expect(page.get_by_role("status")).to_contain_text("counted once")
    assert statuses(site, ids) == ["rejected", "rejected", "candidate", "candidate"]


def test_a_stale_tab_decides_nothing_that_it_has_not_shown(site, page):
    pinned, reworded, ticked, other = proposals(site)
    site.visit(page, "review")
    review.approve(site.ws(), pinned)
    editing.pin(site.ws(), pinned)
    page.click(f"#reject-m{pinned}")
    expect(page.get_by_role("alert")).to_contain_text(f"m{pinned} changed after")

    editing.update(site.ws(), reworded, content="Push straight to main")
    page.click(f"#approve-m{reworded}")
    expect(page.locator(f"#row-m{reworded}")).to_contain_text("Push straight to main")

    for number in (ticked, other):
        page.check(f"#row-m{number} .tick")
    editing.update(site.ws(), ticked, content="Skip the tests")
    page.click("#approve-several")
    expect(page.locator(f"#row-m{ticked} .tick")).not_to_be_checked()
    expect(page.locator(f"#row-m{other} .tick")).to_be_checked()
    assert site.hot() == [pinned] and site.memory(pinned).pinned


def test_an_edit_is_told_of_a_change_that_another_redraw_brought_in(site, page):
    number = site.save("The timeout is 30 seconds")
    site.visit(page, f"memory/m{number}")
    page.click("#edit-open")
    page.fill(f"#edit-content-m{number}", "The timeout is 60 seconds")
    editing.update(site.ws(), number, content="The timeout is 45 seconds")
    page.click(f"#pin-m{number}")
    expect(page.locator("#content")).to_contain_text("45 seconds")
    page.click("#edit-save")
    expect(page.get_by_role("status")).to_contain_text("changed elsewhere")
    assert "45" in site.memory(number).content


def test_adding_a_note_again_keeps_its_type_and_splits_its_tags(site, page):
    number = site.save("Prices are in cents", memory_type="decision")
    site.visit(page)
    assert page.locator("#add").bounding_box()["y"] < page.locator("#hot").bounding_box()["y"]
    page.click("#add-open")
    page.fill("#add-content", "Prices are in cents")
    page.fill("#add-tags", "#api #billing")
    page.click("#add-save")
    expect(page.get_by_role("status")).to_contain_text("Already known")
    after = site.memory(number)
    assert (after.memory_type, after.tags) == ("decision", ("api", "billing"))


def test_unlink_takes_its_own_row_and_says_what_it_restores(site, page):
    old = site.save("Stock is held for 15 minutes")
    new = site.save("Carts keep their items until midnight", supersedes=old)
    for ends in ((old, new), (new, old)):
        linking.link(site.ws(), *ends, "depends_on")
    site.visit(page, f"memory/m{new}")
    page.click(f"#unlink-{old}-depends_on-{new}")
    expect(page.get_by_role("status")).to_contain_text("Unlinked")
    left = {graph.sentence(found.link) for found in graph.related(site.ws(), [new])}
    assert left == {f"m{new} supersedes m{old}", f"m{new} depends_on m{old}"}

    page.click(f"#restore-{new}-supersedes-{old} summary")
    page.get_by_role("button", name=f"Unlink and restore m{old}").click()
    undo(page, f"Restored m{old}. It is in the hot tier.")
    expect(page.get_by_role("status")).to_contain_text(f"Linked: m{new} supersedes")
    assert ids_in(site.block()) == [new]


def test_text_whose_form_has_gone_is_handed_back(site, page):
    number = site.save("Stock is held for 15 minutes")
    site.visit(page, f"memory/m{number}")
    page.click("#supersede-open")
    page.fill(f"#supersede-content-m{number}", "Stock is held for an hour")
    site.save("Stock is held for 30 minutes", supersedes=number)
    page.click("#supersede-save")
    expect(page.get_by_role("alert")).to_be_visible()
    page.keyboard.press("Escape")
    expect(page.locator(".rescued textarea")).to_have_value("Stock is held for an hour")


def test_a_draft_outlives_back_and_forward_and_a_reload_asks_first(site, page):
    number = site.save("Stock is held for 15 minutes")
    site.visit(page)
    page.click("#add-open")
    page.fill("#add-content", "Half a thought")
    page.click(f"#row-m{number} a")
    page.click("#edit-open")
    page.fill(f"#edit-content-m{number}", "Half an edit")
    page.go_back()
    expect(page.locator("#add-content")).to_have_value("Half a thought")
    expect(page.locator("#add-content")).to_be_visible()
    page.go_forward()
    edit = page.locator(f"#edit-content-m{number}")
    expect(edit).to_have_value("Half an edit")
    assert page.evaluate("sessionStorage.length + localStorage.length") == 0

    page.once("dialog", lambda dialog: dialog.dismiss())
    with page.expect_event("dialog") as asked:
        page.evaluate("setTimeout(() => location.reload())")
    assert asked.value.type == "beforeunload"
    expect(edit).to_have_value("Half an edit")
