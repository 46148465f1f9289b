// Sends forms and follows links in the background, one at a time and in the order of the clicks.

import { all, byId, parse } from "./dom.js";
import { anyUnsent, isDraft } from "./drafts.js";
import { showCentre } from "./graph.js";
import { announce, complain, dismiss, withdraw } from "./notices.js";
import { isShown, move, redraw, showPart } from "./page.js";

const STOPPED = "The dashboard has stopped. Run hotcold ui again; nothing typed here was cleared.";
// Sooner than anyone could have read the row that has just moved under the pointer.
const DOUBLE_CLICK_MS = 250;
const ROOT = new URL("..", import.meta.url).href;

// Each request that has not been answered, with the id of its button.
const waiting = new Map();
let queue = Promise.resolve();
let lastClick = {};

function enqueue(about, task) {
  queue = queue.then(task).catch(() => complain(about, STOPPED));
  return queue;
}

function go(address, how) {
  enqueue("", async () => {
    await move(address, how);
    dismiss(".error");
  });
}

function markWaiting() {
  const ids = new Set(waiting.values());
  for (const button of all("button[id]")) button.ariaBusy = ids.has(button.id) ? "true" : null;
}

// What a click means is fixed at the click, since its form may be redrawn before its turn comes.
function request(form, button) {
  const address = button.getAttribute("formaction") ?? form.getAttribute("action");
  const body = new URLSearchParams(new FormData(form));
  const fields = [...form.elements];
  if (new URL(address, location).pathname.endsWith("/approve")) {
    for (const text of all("textarea[data-text-of]").filter(isDraft)) {
      const id = text.dataset.textOf;
      if (body.get("id") !== id && !body.has(`chosen-${id}`)) continue;
      body.set(`content-${id}`, text.value);
      fields.push(text);
    }
  }
  const sent = new Map(fields.map(({ id, value }) => [id, value]));
  return { address, body, sent, about: button.id, panel: form.closest("details")?.id };
}

async function send({ address, body, sent, about, panel }, toast) {
  const response = await fetch(address, { method: "POST", body });
  // The gate answers in plain text, to a page left over from an earlier run.
  if (response.status === 403) return complain(about, await response.text());
  const { html, location: next, is_a_trial: isATrial } = await response.json();
  const content = parse(html).body.childNodes;
  if (isATrial) {
    withdraw(about);
    return byId(panel)?.querySelector("output").replaceChildren(...content);
  }
  const answer = { ok: response.ok, sent, panel };
  await (next ? move(next, { answer }) : redraw(answer));
  if (!answer.ok) return complain(about, ...content);
  withdraw(about);
  toast?.remove();
  announce(...content);
}

document.addEventListener("submit", (event) => {
  event.preventDefault();
  const form = event.target;
  if (form.method !== "post") return go(`${form.action}?${new URLSearchParams(new FormData(form))}`);
  const asked = request(form, event.submitter ?? form.querySelector("button"));
  const name = `${asked.address} ${asked.body}`;
  if (waiting.has(name)) return; // The very same change is on its way.
  waiting.set(name, asked.about);
  markWaiting();
  enqueue(asked.about, () => send(asked, form.closest(".toast"))).then(() => {
    waiting.delete(name);
    markWaiting();
  });
});

function followLink(event, link) {
  const plain = !(event.ctrlKey || event.metaKey || event.shiftKey || event.altKey);
  if (!plain || !link.href.startsWith(ROOT)) return;
  event.preventDefault();
  if (link.hash && isShown(link.href)) showPart(link.hash);
  else go(link.href);
}

function guardDoubleClick(event, button) {
  if (event.detail > 1 && event.timeStamp - lastClick.at < DOUBLE_CLICK_MS && button !== lastClick.button) {
    event.preventDefault();
    announce("That was taken for a double click, and counted once.");
  } else {
    lastClick = { button, at: event.timeStamp };
  }
}

document.addEventListener("click", (event) => {
  const { target } = event;
  if (!target.closest("#switcher")) byId("switcher")?.removeAttribute("open");
  if (target.closest("a[href]")) followLink(event, target.closest("a"));
  if (target.matches("form[method=post] button")) guardDoubleClick(event, target);
  if (target.matches("[data-all]")) for (const box of all(".tick")) box.checked = target.checked;
});

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  const modified = event.ctrlKey || event.metaKey;
  const isTyping = target.matches("textarea") && !modified;
  if (event.repeat && key === "Enter" && !isTyping) {
    // Focus moves on to the next row's button, which a held key would press too.
    event.preventDefault();
  } else if (key === "Enter" && modified && target.matches("textarea")) {
    target.form?.requestSubmit();
  } else if (key === "Escape" && !event.isComposing) {
    const panel = target.closest("details[open]");
    panel?.removeAttribute("open");
    panel?.querySelector("summary").focus();
    dismiss();
  } else if (key === "/" && !modified && !target.matches("input, textarea, select")) {
    event.preventDefault();
    const link = document.querySelector(".top nav a:nth-child(2)");
    if (byId("q")) byId("q").focus();
    else if (link) go(`${link.href}#q`);
  }
});

addEventListener("popstate", () => isShown(location) || go(location.href, { back: true }));
addEventListener("beforeunload", (event) => {
  if (waiting.size || anyUnsent()) event.preventDefault();
});
showPart(location.hash);
showCentre();
