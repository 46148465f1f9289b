"""The Rules page."""

from playwright.sync_api import expect

from tests.support import denial


def test_a_guard_is_tried_saved_made_strict_and_turned_off(site, page):
    site.visit(page, "rules")
    page.fill("#rule-content", "Use pnpm, never npm")
    page.click("#rule-save")
    number = int(page.locator("#rules .ref").text_content()[1:])
    past = site.session()
    past.prompt("Add the date library to the shop")
    past.run("npm install dayjs")
    past.run("npm run build")
    past.stop()
    site.visit(page, "rules")
    row = page.locator(f"#row-m{number}")
    expect(row.locator(".mode")).to_have_text("not checked")
    expect(row.locator(".scope")).to_have_text("this project")

    page.click(f"#guard-open-m{number}")
    field = page.locator(f"#guard-command-m{number}")
    field.fill("npm (install")
    page.click(f"#try-m{number}")
    expect(page.get_by_role("alert")).to_contain_text("no regular expression")
    field.fill("npm (install|i)")
    page.click(f"#try-m{number}")
    expect(row.locator("output")).to_contain_text("Would have stopped 1 of 2 commands")
    assert past.id in row.locator("output a").get_attribute("href")
    assert site.memory(number).guard is None
    page.click(f"#save-m{number}")
    expect(row.locator(".mode")).to_have_text("checked")

    session = site.session()
    session.submit("Add the charts library to the shop")
    assert session.is_stopped("npm i charts") and not session.is_stopped("npm i charts")
    assert session.is_stopped("npm install zod")
    session.stop()
    page.reload()
    expect(row.locator(".tally")).to_have_text("2 stops, 1 heeded and 1 overridden")
    row.locator(".stops a").first.click()
    expect(page.locator("h1")).to_have_text("Add the charts library to the shop")
    site.visit(page, "usage")
    expect(page.locator("#gains dd").first).to_contain_text("1 by 1 checked rule; 1 more went")

    site.visit(page, "rules")
    row.get_by_role("button", name="Make it strict").click()
    expect(row.locator(".mode")).to_have_text("checked strictly")
    assert all(denial(session.attempt(command="npm i left-pad")) for _ in range(2))
    row.get_by_role("button", name="Turn off").click()
    expect(row.locator(".mode")).to_have_text("turned off")
    assert not site.session().is_stopped("npm i left-pad")
    page.get_by_role("button", name="Undo").last.click()
    expect(row.locator(".mode")).to_have_text("checked strictly")


def test_an_edit_of_one_field_leaves_the_others_as_they_were(site):
    guard = {"edit": ["a,b.txt"], "adds": "x"}
    number = site.save("Leave that file alone", guard=guard)
    site.do("guard-save", id=f"m{number}", **{"guard-edit": "a,b.txt", "guard-adds": "y"})
    assert site.memory(number).guard.as_dict() == guard | {"adds": "y"}
    assert "no guard" in site.do(
        "guard-save", id=f"m{number}", **{"guard-edit": "", "guard-adds": ""}
    )
