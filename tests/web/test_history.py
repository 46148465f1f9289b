"""Past sessions can be found and read."""

from playwright.sync_api import expect

from hotcold.core.times import DAY, day
from hotcold.forgetting import forget
from hotcold.reports import status

ASKED = "Should the parcel labels be printed in colour?"
SETTLED = "## Settled\nLabels stay **black and white**, since the thermal printer has one ribbon."


def titles(page):
    return page.locator("#sessions > li b")


def test_the_timeline_is_searched_and_filtered_and_its_oldest_session_is_near(site, page):
    site.talk(ASKED, SETTLED)
    site.ahead = 3 * DAY
    site.branch("fix/refunds")
    session = site.session()
    session.start()
    session.prompt("Move refunds to the payment queue")
    session.edit("refunds.py")
    session.reply("Refunds now go through the payment queue.")
    session.stop()
    later = site.ws().now + 60
    site.load(
        *(
            {"content": f"Chat about crate {n}", "memory_type": "conversation", "author": "user"}
            | {"session": f"s/{n}", "created_at": later + n}
            for n in range(1030)
        )
    )
    site.visit(page, "timeline")
    expect(page.locator("#total")).to_have_text("1,032 sessions")
    page.click("a[rel=last]")
    expect(titles(page).last).to_have_text(ASKED)
    oldest = page.locator("#sessions > li").last
    expect(oldest).to_contain_text("Labels stay black and white")
    for absent in ("**", "##", "0 files", "No record", "used"):
        expect(oldest).not_to_contain_text(absent)
    expect(oldest.locator(".given")).to_have_text("given nothing")

    for field, value, found in (
        ("#q", "thermal printer", ASKED),
        ("#until", day(site.ws().now - 2 * DAY), ASKED),
        ("#branch", "fix/refunds", "Move refunds to the payment queue"),
        ("#file", "refunds.py", "Move refunds to the payment queue"),
    ):
        site.visit(page, "timeline")
        page.fill(field, value)
        page.click("#apply")
        expect(titles(page)).to_have_text([found])
    site.visit(page, "timeline")
    page.select_option("#host", "claude-code")
    page.click("#apply")
    expect(page.locator("#total")).to_have_text("2 sessions")
    page.fill("#since", "some day")
    page.click("#apply")
    expect(page.get_by_role("alert")).to_contain_text("since")
    assert "Chat about crate 7" in site.get("session", id="s/7")
    assert "Nothing is kept" in site.get("session", 404, id="none")


def test_a_sessions_page_has_all_of_it_and_agrees_with_usage_after_a_forget(site, page):
    used, idle = site.save("Invoices are archived nightly"), site.save("Prices are in cents")
    session = site.session()
    block = session.start()
    session.prompt("Rename the billing helpers throughout the package")
    session.edit("billing.py")
    session.run("make lint")
    session.reply(f"I renamed the **billing** helpers in the ledger and export modules [m{used}].")
    session.stop()
    site.visit(page, "work")
    page.click(".to-session")
    expect(page.locator("h1")).to_have_text("Rename the billing helpers throughout the package")
    expect(page.locator("#turns > li b")).to_have_text(["User", "Assistant"])
    expect(page.locator("#outcome")).to_contain_text("I renamed the billing helpers")
    expect(page.locator("#files a")).to_have_text(["billing.py"])
    expect(page.locator("#commands .file")).to_have_text(["make lint"])
    expect(page.locator("#resume")).to_have_text(f"claude --resume {session.id}")
    expect(page.locator("dd.used .ref")).to_have_text([f"m{used}"])
    expect(page.locator("dd.given .ref")).to_have_text([f"m{idle}"])
    assert page.locator("#text pre").text_content() == block

    forget.forget(site.ws(), used)
    page.reload()
    expect(page.locator("header .given")).to_have_text("given 2 memories")
    expect(page.locator("dd.used")).to_contain_text("since forgotten")
    assert status.hot_tier(site.ws())["uses"] == 1
    site.visit(page, "usage")
    expect(page.locator("#gains")).to_contain_text("1 time, in 1 session")
    shares = [int(b.rstrip("%")) for b in page.locator("#shares b").all_text_contents()]
    assert len(shares) == 4 and abs(sum(shares) - 100) <= 2
    expect(page.locator(".lede")).to_contain_text("Backfilled sessions")


def test_search_tells_talk_by_conversation_and_leads_to_the_turn(site, page):
    turns = [f"Tell me about pallet number {n} and its straps" for n in range(110)]
    site.talk(*turns, ASKED, SETTLED)
    site.visit(page, "search", q="labels printed colour")
    told = page.locator(".conversation")
    expect(told.locator(".said > span")).to_contain_text(["Asked", "Ended"])
    told.get_by_text("thermal printer").click()
    expect(page.locator(".turn.found")).to_be_in_viewport()
    expect(page.locator(".turn.found .words")).to_contain_text("Labels stay black and white")
    page.click(".turn.found .ref")
    page.click("dd .to-session")
    expect(page.locator(".turn.found")).to_contain_text("thermal printer")


def test_a_long_notes_code_keeps_its_lines_and_every_project_can_be_searched(site, page):
    steps = "\n".join(f"step_{n} = {n}" for n in range(40))
    site.save(f"How the exporter is set up.\n```python\n{steps}\nif retries:\n    back_off()\n```")
    site.visit(page, "search", q="retries")
    assert "if retries:\n    back_off()" in page.locator("#results pre code").text_content()
    page.get_by_role("link", name="search every project").click()
    expect(page.locator("#scope")).to_have_value("all")
