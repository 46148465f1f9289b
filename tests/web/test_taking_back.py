"""A click changes only what was shown, and can be taken back."""

import pytest
from playwright.sync_api import expect

from hotcold.cold import graph
from hotcold.forgetting import forget
from hotcold.notes import deferred, editing, linking, remember
from hotcold.notes.sharing import writing
from hotcold.reports import browsing
from hotcold.store import states
from tests.support import make_repository


def undo(page):
    page.get_by_role("button", name="Undo").last.click()


def test_tidy_checks_both_notes_keeps_the_focus_and_can_be_undone(site, page):
    old, new = site.save("Refunds take five days"), site.save("Refunds take two days")
    site.save("The timeout is 30 seconds")
    site.save("The timeout is 60 seconds")
    site.visit(page, "tidy")
    editing.update(site.ws(), old, content="Refunds take six days")
    supersede = page.get_by_role("button", name=f"Supersede m{old}")
    supersede.click()
    expect(page.get_by_role("alert")).to_contain_text(f"m{old} changed after this page")
    before = states.of(site.home.store, [old, new])
    for button in (supersede, page.get_by_role("button", name=f"Rate m{new} wrong")):
        button.click()
        expect(page.locator(".row")).to_have_count(1)
        expect(page.locator(".remedies button:focus")).to_have_count(1)
        undo(page)
        expect(page.locator(".row")).to_have_count(2)
        assert states.of(site.home.store, [old, new]) == before


def test_a_correction_and_a_rating_can_be_undone(site, page):
    number = site.save("We deploy on Fridays", pin=True)
    site.visit(page, f"memory/m{number}")
    page.click("#rate-open")
    page.select_option(f"#rate-rating-m{number}", "useful")
    page.click("#rate-save")
    undo(page)
    expect(page.get_by_role("status")).to_contain_text("Undone")
    assert site.uses(number) == 0 and site.kinds(number) == []
    page.click("#supersede-open")
    page.fill(f"#supersede-content-m{number}", "We deploy on Tuesdays")
    page.click("#supersede-save")
    expect(page.locator("h1")).to_have_text(f"m{number + 1}")
    undo(page)
    expect(page.locator("h1")).to_have_text(f"m{number}")
    assert site.memory(number).pinned and site.find("deploy") == [number]


def test_adding_and_editing_a_note_can_be_undone(site, page):
    number = site.save("We deploy on Fridays")
    site.visit(page, f"memory/m{number}")
    page.click("#edit-open")
    page.fill(f"#edit-content-m{number}", "We deploy on Sundays")
    page.click("#edit-save")
    undo(page)
    expect(page.locator("#content")).to_have_text("We deploy on Fridays")
    site.visit(page, "rules")
    page.fill("#rule-content", "Indent with tabs")
    page.click("#rule-save")
    undo(page)
    expect(page.locator("main")).to_contain_text("No rules yet")


def test_undoing_a_reworded_approval_brings_back_the_wording(site, page):
    number = site.propose("use tabs pls")
    site.visit(page, "review")
    page.click(f"#reword-m{number} summary")
    page.fill(f"#wording-m{number}", "Indent with tabs")
    page.click(f"#reworded-m{number}")
    undo(page)
    expect(page.locator("#candidates .words")).to_have_text("use tabs pls")
    expect(page.locator(f"#wording-m{number}")).to_have_value("use tabs pls")


def test_shared_marks_an_unsent_edit_and_unshare_asks_first(site, page):
    make_repository(site.project)
    number = site.save("Invoices are archived every night")
    writing.share(site.ws(), [number])
    (file,) = (site.project / ".hotcold" / "notes").iterdir()
    editing.update(site.ws(), number, content="Invoices are archived every hour")
    site.visit(page, "shared")
    expect(page.locator("#notes .badge")).to_have_text("out of date")
    page.get_by_role("button", name=f"Share m{number}").click()
    expect(page.locator("#notes .badge")).to_have_count(0)
    text = file.read_text()
    assert "every hour" in text

    assert "must be confirmed" in site.do("unshare", 400, id=f"m{number}")
    page.click(f"#unshare-open-m{number}")
    page.get_by_role("button", name="Delete the file").click()
    expect(page.locator("main")).to_contain_text("Nothing is shared")
    assert not file.exists()
    undo(page)
    expect(page.locator("#notes > li")).to_have_count(1)
    assert file.read_text() == text and site.find("invoices") == [number]

    file.write_text(text.replace("every hour", "every week"))
    page.click("nav >> text=Review")
    expect(page.locator(".replaced")).to_contain_text("Invoices are archived every hour")


def test_notes_that_are_only_on_one_subject_get_no_button(site):
    site.save("Never run the migrations on the replica database")
    said = site.do("remember", content="The replica database runs in the second region")
    assert "hotcold link" not in said


def test_a_global_note_does_not_lead_the_graph_into_another_project(site):
    ours, everywhere = site.save("Carts expire"), site.save("Write tests", scope="global")
    theirs = remember.remember(site.ws(project="blog"), "Posts are drafts").memory.id
    for number in (ours, theirs):
        linking.link(site.ws(), number, everywhere)
    ws = site.ws()
    assert browsing.link_map(ws, ws.require(ours), 3).memories.keys() == {ours, everywhere}
    assert len(graph.related(ws, [everywhere], everywhere=True)) == 2
    forget.forget(ws, everywhere)


def test_a_pin_that_does_not_fit_is_not_offered_a_promotion(site):
    number = site.save("word " * 2000, pin=True)
    page = site.get(f"memory/m{number}")
    assert f"Unpin m{number}" in page and f"Promote m{number}" not in page


@pytest.mark.parametrize("closing", ["finish", "drop"])
def test_reopening_makes_no_second_open_item(site, closing):
    first = deferred.add(site.ws(), "Move the queue")
    site.do(closing, id=f"d{first.id}", reason="Not now")
    second = deferred.add(site.ws(), "Move the queue")
    assert f"d{second.id}" in site.do("reopen", 400, id=f"d{first.id}")
    assert deferred.listed(site.ws()) == [second]
