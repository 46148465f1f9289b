// Replaces the page without a reload, so that drafts, messages and waiting clicks all survive.

import { all, byId, parse } from "./dom.js";
import * as drafts from "./drafts.js";
import { showCentre } from "./graph.js";

const bare = (address) => new URL(address, location).href.split("#")[0];
const scrolls = new Map();
let shown = bare(location);

export const isShown = (address) => bare(address) === shown;

// Where focus should go, best first: the control itself, its panel, then the nearest row.
function focusChoices() {
  const active = document.activeElement;
  const every = all(".row");
  const place = every.indexOf(active.closest(".row"));
  const rows = place < 0 ? [] : [every[place], every[place + 1], every[place - 1]];
  // A form's `id` would be its field of that name.
  const id = active.getAttribute("id") ?? "";
  const slot = id.split("-")[0];
  return [
    id,
    active.closest("details")?.querySelector("summary").id,
    ...rows.flatMap((each) => {
      const buttons = each ? all(":scope > .buttons button, .remedies button, summary[id]", each) : [];
      const alike = buttons.find((button) => button.id.startsWith(`${slot}-`));
      return (alike ?? buttons.find((button) => button.matches("button")) ?? buttons[0])?.id;
    }),
    "main",
  ];
}

async function fetched(address) {
  const response = await fetch(address);
  return { ok: response.ok, fresh: parse(await response.text()) };
}

function swap(fresh) {
  byId("page").replaceWith(fresh.getElementById("page"));
  document.title = fresh.title;
}

// Around the reader: focus, scroll and open panels stay as they were.
export async function redraw(answer) {
  const { ok, fresh } = await fetched(shown);
  // If the memory has gone meanwhile, an error page would take the draft with it.
  if (!ok) return;
  const isDone = (panel) => answer.ok && panel.id === answer.panel;
  const panels = all("details[id]").map((panel) => [panel.id, panel.open && !isDone(panel)]);
  const choices = focusChoices();
  const { selectionStart, selectionEnd } = document.activeElement;
  const { scrollX, scrollY } = window;

  drafts.keep(shown, { answer });
  swap(fresh);
  for (const [id, open] of panels) byId(id)?.toggleAttribute("open", open);
  drafts.restore([shown]);
  const reachable = (element) =>
    element && (element.matches("summary") || !element.closest("details:not([open])"));
  const target = choices.map(byId).find(reachable);
  target.focus({ preventScroll: true });
  if (selectionStart != null && target.id === choices[0]) {
    target.setSelectionRange(selectionStart, selectionEnd);
  }
  scrollTo(scrollX, scrollY);
}

// To another page: by a link, by going `back` or forward, or as the `answer` to a form says.
export async function move(address, { back, answer } = {}) {
  const { fresh } = await fetched(address);
  const left = shown;
  scrolls.set(left, scrollY);
  drafts.keep(left, { moving: true, answer });
  if (!back) history[answer || isShown(address) ? "replaceState" : "pushState"](null, "", address);
  shown = bare(address);
  swap(fresh);
  drafts.restore(answer ? [left, shown] : [shown]);
  byId("main").focus({ preventScroll: true });
  scrollTo(0, (back && scrolls.get(shown)) || 0);
  if (!back) showPart(new URL(address, location).hash);
  showCentre();
}

export function showPart(hash) {
  const part = byId(hash.slice(1));
  if (part?.matches("details")) part.open = true;
  part?.scrollIntoView();
  part?.focus();
}
