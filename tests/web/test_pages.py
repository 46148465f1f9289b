"""The dashboard, as a real `hotcold ui` process: through Chromium, and over plain HTTP."""

import http.client
import http.server
import re
import signal
import subprocess
import sys
import threading
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from hotcold.cold import graph
from hotcold.history import episodes
from hotcold.notes import deferred, editing, linking
from hotcold.reports import status, trends, why
from hotcold.web.access import Keys
from tests.dashboard import running
from tests.support import files_holding

PAGES = ("", "search", "review", "tidy", "shared", "timeline", "work", "graph", "usage")
MARKUP = "\"'></textarea></title></pre><img src=x class=planted><script>document.write(1)</script>"


def rows(text):
    return [int(number) for number in re.findall(r'id="row-m(\d+)"', text)]


def test_search_and_pin_by_keyboard_keeping_focus_and_scroll(site, page):
    ids = site.load(*(f"Invoice rule number {n}" for n in range(20)), "Thumbnails are square")
    site.visit(page)
    page.keyboard.press("/")
    expect(page.locator("#q")).to_be_focused()
    page.keyboard.type("invoice\n")
    expect(page.locator("#results li")).to_have_count(20)

    last = int(page.locator("#results li").last.get_attribute("id").removeprefix("row-m"))
    button = page.locator(f"#pin-m{last}")
    button.focus()
    scrolled = page.evaluate("scrollY")
    page.keyboard.press("Enter")
    expect(button).to_have_text("Unpin")
    expect(button).to_be_focused()
    assert page.evaluate("scrollY") == scrolled > 0
    assert site.hot() == [last] and last in ids[:20]

    site.visit(page)
    assert page.locator("#block").text_content() == site.block()
    assert f"{len(site.block())} of 6,000" in page.locator(".figures").text_content()


def test_an_edit_keeps_what_was_typed_until_it_is_saved(site, page):
    number = site.save("The timeout is 30 seconds", tags=["a, b"])
    site.visit(page, f"memory/m{number}")
    page.click("#edit-open")
    text = page.locator(f"#edit-content-m{number}")
    text.fill("<private>all of it</private>")
    text.press("Control+Enter")
    expect(page.get_by_role("alert")).to_contain_text("content is empty")
    expect(text).to_have_value("<private>all of it</private>")

    text.fill("The timeout is\n60 seconds")
    page.click(f"#pin-m{number}")
    expect(page.locator("#reason")).to_have_text("It is pinned.")
    editing.update(site.ws(), number, content="The timeout is 45 seconds", importance=5)
    page.click("#edit-save")
    expect(page.get_by_role("alert")).to_contain_text("changed elsewhere")
    expect(page.locator("#content")).to_have_text("The timeout is 45 seconds")

    page.click("#edit-save")
    expect(page.locator("#history")).to_contain_text("The timeout is 45 seconds")
    expect(page.locator("#edit-open")).to_be_focused()
    after = site.memory(number)
    assert after.content == "The timeout is\n60 seconds"
    assert (after.importance, after.tags) == (5, ("a, b",))
    page.click(".tag")
    expect(page.locator(f"#row-m{number}")).to_be_visible()


def test_approve_reword_and_reject(site, page):
    last, second, first = (site.propose(f"Proposal about {word}") for word in ("tax", "ids", "css"))
    site.visit(page, "review")
    page.press(f"#approve-m{first}", "Enter")
    expect(page.locator(f"#approve-m{second}")).to_be_focused()
    page.click(f"#reword-m{second} summary")
    page.fill(f"#wording-m{second}", "Ids are never reused")
    page.click(f"#reworded-m{second}")
    expect(page.locator("nav .count")).to_have_text("1")
    page.click(f"#reject-m{last}")
    expect(page.locator("main")).to_contain_text("Nothing to review")
    assert sorted(site.hot()) == [second, first]
    assert "Ids are never reused" in site.block()
    assert rows(site.get("search", status="rejected")) == [last]


def test_every_form_says_when_it_masks(site, page):
    note, proposal = f"m{site.save('The mirror is slow')}", f"m{site.propose('Ids are short')}"
    task, own = f"d{deferred.add(site.ws(), 'Move the mirror').id}", f"memory/{note}"
    secret, notice = "wq4" + "Lz81vKp", "A secret or a <private> span was removed"
    forms = [
        ("", "#add-open", "#add-content", "#add-save"),
        (own, "#edit-open", f"#edit-content-{note}", "#edit-save"),
        (own, "#edit-open", f"#edit-tags-{note}", "#edit-save"),
        (own, "#edit-open", f"#edit-files-{note}", "#edit-save"),
        (own, "#rate-open", f"#rate-reason-{note}", "#rate-save"),
        (own, "#supersede-open", f"#supersede-content-{note}", "#supersede-save"),
        ("review", f"#reword-{proposal} summary", f"#wording-{proposal}", f"#reworded-{proposal}"),
        ("work", None, "#defer-title", "#defer-save"),
        ("work", f"#drop-{task} summary", f"#reason-{task}", f"#dropped-{task}"),
    ]
    for number, (path, fold, field, button) in enumerate(forms):
        site.visit(page, path)
        expect(page.locator("body")).not_to_contain_text(notice)
        if not page.is_visible(field):
            page.click(fold)
        page.fill(field, f"Step {number} has password={secret}")
        page.click(button)
        expect(page.get_by_role("status")).to_contain_text(notice)
    assert files_holding(site.path, secret) == []


def test_forget_asks_first_and_leaves_no_trace(site, page):
    number = site.save("The codename is quillwort")
    assert "confirmed" in site.do("forget", 400, id=number)
    site.visit(page, f"memory/m{number}")
    expect(page.locator("#forget-save")).to_be_hidden()
    page.click("#forget-open")
    assert site.memory(number) and files_holding(site.path, "quillwort")
    page.click("#forget-save")
    expect(page.get_by_role("status")).to_contain_text(f"Forgot m{number}.")
    assert urlsplit(page.url).path.endswith("/search")
    assert site.memory(number) is None and files_holding(site.path, "quillwort") == []


def test_markup_stays_text_and_every_page_fits_a_narrow_window(site, page):
    ws = site.ws(project=MARKUP)
    with ws.store.write():
        site.scope_id = ws.ensure_scope("project")
    labels = dict.fromkeys(("project", "author", "session", "ref"), MARKUP)
    labels |= {"tags": [MARKUP], "files": [MARKUP]}
    one, two = site.load(*({"content": f"{n} {MARKUP} {'w' * 200}"} | labels for n in (1, 2)))
    site.propose(MARKUP)
    editing.update(ws, one, content=MARKUP)
    editing.pin(ws, one)
    editing.rate(ws, one, "useful", MARKUP)
    linking.link(ws, one, two)
    deferred.add(ws, MARKUP)
    episodes.close(ws, episodes.start(ws, MARKUP).id, MARKUP)
    linking.link(ws, two, one, "contradicts")
    site.load({"content": f"3 {MARKUP}", "memory_type": "conversation"} | labels)

    page.set_viewport_size({"width": 360, "height": 600})
    for path in (*PAGES, f"memory/m{one}"):
        site.visit(page, path, q=MARKUP)
        found = page.evaluate(
            """() => {
                document.querySelectorAll("details").forEach((panel) => { panel.open = true; });
                const root = document.documentElement;
                return {
                    planted: document.querySelectorAll(".planted, body script, [style]").length,
                    outside: [...document.querySelectorAll("[href], [src], [action]")].filter(
                        (e) => new URL(e.href ?? e.src ?? e.action).origin !== origin).length,
                    overflow: Math.max(0, root.scrollWidth - root.clientWidth),
                    text: document.querySelector("main").textContent,
                };
            }"""
        )
        assert MARKUP in found.pop("text") or path in ("usage", "shared"), path
        assert found == {"planted": 0, "outside": 0, "overflow": 0}, path
    page.set_viewport_size({"width": 1100, "height": 600})
    expect(page.locator("#switcher summary")).to_contain_text(MARKUP)
    expect(page.locator(f"#edit-content-m{one}")).to_have_value(MARKUP)

    page.evaluate("document.getElementById('link').open = true")
    page.fill("#link-to", "<img src=x class=planted>")
    page.click("#link-save")
    expect(page.get_by_role("alert")).to_contain_text("<img src=x class=planted>")
    assert page.locator(".planted").count() == 0


def test_a_page_on_another_port_gets_no_cookie_and_changes_nothing(site, page):
    number, server, cookies = site.save("Deploys happen on Tuesdays"), site.server, []
    target = server.origin + site.address("do/pin")

    class Neighbour(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            cookies.append(self.headers["cookie"])
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            form = f'<form method=post action="{target}"><button name=id value={number}>Go</button>'
            self.wfile.write(f'<a href="{server.link}">In</a>{form}'.encode())

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Neighbour) as neighbour:
        threading.Thread(target=neighbour.serve_forever, args=[0.02], daemon=True).start()
        page.goto(f"http://127.0.0.1:{neighbour.server_port}/")
        page.click("button")
        expect(page.locator("body")).to_contain_text("did not come from")
        assert set(cookies) == {None} and not site.memory(number).pinned

        page.context.clear_cookies()
        assert page.goto(server.origin + server.root).status == 403
        # The printed link also works from another site, as from a terminal in a browser tab.
        page.goto(f"http://localhost:{neighbour.server_port}/")
        page.click("a")
        expect(page.locator("h1")).to_have_text("Hot tier")
        neighbour.shutdown()
    assert page.url == server.origin + server.root and page.evaluate("document.cookie") == ""


def test_the_graph_and_the_switcher_work_by_keyboard(site, page):
    old = site.save("Stock is held for 15 minutes")
    new = site.save("Stock is held for 30 minutes", supersedes=old)
    page.goto(f"{site.server.origin}{site.server.root}graph")
    page.press("#switcher summary", "Enter")
    page.press(f'#switcher a[href$="project={site.scope_id}"]', "Enter")
    page.locator(f"#node-m{new}").focus()
    page.keyboard.press("Tab")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator("#reason")).to_have_text(f"It is superseded by m{new}.")
    assert page.url.endswith(f"project={site.scope_id}")


def test_a_missing_token_and_a_foreign_origin_or_host_are_refused(site):
    number, server = site.save("Deploys happen on Tuesdays"), site.server
    cookie, pin = {"Cookie": server.cookie}, site.address("do/pin")
    foreign = f"rebound.example:{server.port}"
    refused = [
        server.request("/"),
        server.request("/?token="),
        server.request("/?token=%C3%A9"),
        server.request(site.address()),
        server.request(f"{server.root}static/dashboard.js"),
        server.request(site.address(), Cookie=server.cookie[:-1]),
        server.request(site.address(), Host=foreign, **cookie),
        server.request(server.link.removeprefix(server.origin), Host=foreign),
        server.request(site.address(), Origin="https://other.example", **cookie),
        server.request(pin, {"id": number}, Origin=server.origin),
        server.request(pin, {"id": number}, **cookie),
        server.request(pin, {"id": number}, Origin="null", **cookie),
        server.request(pin, {"id": number}, Origin=f"http://{foreign}", Host=foreign, **cookie),
    ]
    assert [reply.status for reply in refused] == [403] * len(refused)
    assert not any(server.root in reply.text or "set-cookie" in reply.headers for reply in refused)
    site.get("do/pin", 404, id=number)
    assert not site.memory(number).pinned

    attributes = server.welcome.headers["set-cookie"].lower().split("; ")
    assert attributes[0].startswith(f"hotcold-{server.port}=")
    assert {"httponly", "samesite=strict"} <= set(attributes)
    headers = server.request(site.address(), **cookie).headers
    policy = headers["content-security-policy"]
    assert "default-src 'none'" in policy and "unsafe" not in policy
    assert headers["cache-control"] == "no-store"


def test_the_link_given_to_a_browser_works_once():
    keys = Keys(8000)
    ticket = keys.link_for_one_use().partition("=")[2]
    assert [keys.redeem(ticket), keys.redeem(ticket), keys.redeem("")] == [True, False, False]


def test_the_other_actions(site):
    one, two = site.load("Retries stop after 3 tries", "The queue is durable")
    site.do("promote", id=one)
    assert site.hot() == [one]
    site.do("demote", id=one)
    assert site.hot() == []
    site.do("pin", id=two)
    site.do("unpin", id=two)
    assert site.hot() == []
    site.do("rate", id=two, rating="wrong", reason="It is in memory")
    assert "It is in memory" in site.get(f"memory/m{two}")
    assert "rated wrong" in site.do("pin", 400, id=two)

    site.do("link", id=one, to=f"m{two}", relation="depends_on")
    assert [found.memory.id for found in graph.related(site.ws(), [one])] == [two]
    site.do("unlink", id=two, to=one, relation="depends_on")
    assert graph.related(site.ws(), [one]) == []
    site.do("promote", id=one)
    site.do("supersede", 400, id=one, content="Retries stop after 3 tries")
    site.do("supersede", id=one, content="Retries stop after 5 tries")
    site.do("remember", content="Logs are JSON", memory_type="decision", pin="on")
    assert "5 tries" in site.block() and site.memory(one).status == "superseded"
    assert site.memory(site.hot()[0]).content == "Logs are JSON"

    for title in ("Rename it", "Test it", "Ship it"):
        site.do("defer", title=title)
    first, second, _ = (task.id for task in deferred.listed(site.ws()))
    site.do("finish", id=first)
    site.do("drop", id=second, reason="Not needed")
    assert [task.title for task in deferred.listed(site.ws())] == ["Ship it"]
    episode = episodes.start(site.ws(), "Tidy the queue")
    site.do("close", id=f"e{episode.id}")
    assert "kept as" in site.get("work", q="queue") and "Not needed" in site.get("work")


def test_bad_input_is_explained_and_changes_nothing(site):
    number = site.save("Prices are in cents")
    before = site.memory(number)
    version = re.search(r'name="version" value="(\w+)"', site.get(f"memory/m{number}"))[1]
    edit = {"id": number, "version": version}
    assert "no id" in site.do("pin", 400)
    assert "no memory" in site.do("pin", 404, id="m999999")
    assert "no such action" in site.do("explode", 404)
    assert "1 to 5" in site.do("edit", 400, content="New", importance="9", **edit)
    assert "limit" in site.do("edit", 400, content="😀" * 100_001, **edit)
    assert "too long" in site.do("edit", 413, content="x" * 2_000_000, **edit)
    assert "must be one of" in site.do("rate", 400, id=number, rating="lovely")
    assert "not a candidate" in site.do("approve", 400, id=number)
    assert site.memory(number) == before

    assert "is not an id" in site.get("memory/abc", 400)
    assert "no memory" in site.get("graph", around="m999999")
    assert "no such project" in site.get("", 404, project=999_999)
    assert "no such page" in site.get("a/b/c", 404)
    assert "whole number" in site.get("review", 400, offset="-1")
    answer = site.get("search", q="prices", since="soonish")
    assert "is not a time" in answer and 'value="soonish"' in answer
    assert rows(site.get("search", q='cents "( \0 *')) == [number]


def test_filters_paging_and_other_projects(site):
    ids = site.load(*({"content": f"Parcel {n}", "tags": ["post"]} for n in range(30)))
    bug, elsewhere, private = site.load(
        {"content": "Parcel labels jam", "memory_type": "bugfix"},
        {"content": "Parcel labels are A6", "project": "depot"},
        {"content": "Parcel labels bore me", "scope": "agent", "agent": "scout"},
    )
    first = site.get("search", q="parcel", tags="post")
    following = re.search(r'rel="next" href="([^"]+)"', first)[1]
    second = site.server.request(following, Cookie=site.server.cookie).text
    assert sorted(rows(first) + rows(second)) == ids and 'rel="next"' not in second
    assert rows(site.get("search", memory_type="bugfix")) == [bug]
    assert sorted(rows(site.get("search", q="labels", scope="all"))) == [bug, elsewhere]
    site.get(f"memory/m{private}", 404)
    linking.link(site.ws(agent="scout"), bug, private)
    assert "bore me" not in site.get("graph") + site.get(f"memory/m{bug}")

    queue = [site.propose(f"Proposal {n}", trust=n / 30) for n in range(30)]
    assert rows(site.get("review")) + rows(site.get("review", offset=25)) == queue[::-1]


def test_looking_is_neither_showing_nor_using(site):
    hot, (cold,) = site.save("Prices are in cents"), site.load("Prices exclude tax")
    linking.link(site.ws(), hot, cold)
    site.work(hot)

    def ledger():
        tables = ("ledger", "usage", "sessions", "scopes", "history")
        return [site.home.store.db.rows(f"SELECT * FROM {table}") for table in tables]

    before = ledger()
    for path in (*PAGES, f"memory/m{hot}", f"memory/m{cold}"):
        site.get(path, q="prices")
    assert ledger() == before


def test_the_charts_agree_with_status_and_why(site):
    hot, (cold,) = site.save("Prices are in cents"), site.load("Thumbnails are square")
    scores = []
    for cited in ([hot], [hot, cold], [], [hot], []):
        site.work(*cited)
        scores.append(why.explain(site.ws(), hot)["score"])
    drawn = trends.salience_of(site.ws(), site.memory(hot))
    assert [each.score for each in drawn] == pytest.approx(scores, abs=1e-6)
    assert [each.used for each in drawn] == [True, True, False, True, False]
    assert f"{scores[1]:.3f}" in site.get(f"memory/m{hot}")

    report, sessions = status.hot_tier(site.ws()), trends.spending(site.ws())
    assert [(s.uses, s.hits) for s in sessions] == [(1, 1), (2, 1), (0, 0), (1, 1), (0, 0)]
    assert sessions[-1].hit_rate == report["hit_rate"] == 0.75
    assert sum(s.chars for s in sessions) == report["chars_spent"] > 0
    assert site.get("usage").count('class="layer-0"') == 5


def test_empty_pages_say_what_to_do(server):
    for path in PAGES:
        reply = server.request(server.root + path, Cookie=server.cookie)
        assert reply.status == 200 and "<b>untouched</b>" in reply.text
        assert re.search(r'(?s)class="empty".*(<code>hotcold |<a href|listed here)', reply.text), (
            path
        )


def test_a_busy_port_is_explained(server, world):
    message = world.cli("ui", "--no-open", "--port", server.port, status=1)
    assert f"Port {server.port} is in use" in message


@pytest.mark.skipif(sys.platform == "win32", reason="It sends SIGINT.")
def test_a_stopped_server_loses_no_draft_and_its_keys_open_no_other(server, page, tmp_path):
    with running(tmp_path) as other:
        stranger = f"hotcold-{other.port}={server.cookie.partition('=')[2]}"
        assert other.request(other.root, Cookie=stranger).status == 403
        assert other.request(server.link.removeprefix(server.origin)).status == 403
        page.goto(other.link)
        page.fill("#add-content", "Half a thought")
        other.process.send_signal(signal.SIGINT)
        assert other.process.wait(30) == 0
    page.click("#add-save")
    expect(page.get_by_role("alert")).to_contain_text("has stopped")
    expect(page.locator("#add-content")).to_have_value("Half a thought")


def test_other_commands_do_not_load_it():
    """import-linter says the same of the hooks and the server."""
    script = (
        "import sys, hotcold.cli.app\n"
        "print([name for name in sys.modules if name.startswith(('hotcold.web', 'jinja2'))])"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"
