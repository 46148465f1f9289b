// Sends forms in the background and redraws the page around the reader: focus, scroll, open
// panels and unsent text all stay as they were.

const STOPPED = "The dashboard has stopped. Run `hotcold ui` again; nothing typed here was cleared.";
const byId = (id) => document.getElementById(id);
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
let busy = false;
let fading;

// Messages can quote a memory, so they only ever become text nodes.
function write(element, message) {
  element.replaceChildren(...message.split("`").map((part, index) => {
    const piece = document.createElement(index % 2 ? "code" : "span");
    piece.textContent = part;
    return piece;
  }));
}

function announce(message, failed = false) {
  write(byId("message"), message);
  byId("toast").classList.toggle("error", failed);
  clearTimeout(fading);
  // A long message carries a warning or a next step, and waits to be dismissed.
  if (!failed && message.length < 100) fading = setTimeout(dismiss, 6000);
}

function dismiss() {
  byId("message").replaceChildren();
}

// Beside the text that was refused, if there is any.
function complain(button, message) {
  const form = button?.form;
  if (!form?.matches(".fields")) return announce(message, true);
  dismiss();
  form.querySelector(".notice")?.remove();
  const notice = document.createElement("p");
  notice.className = "notice error wide";
  notice.setAttribute("role", "alert");
  write(notice, message);
  form.append(notice);
  notice.scrollIntoView({ block: "nearest" });
}

function isDraft(field) {
  if (field.type === "checkbox") return field.checked !== field.defaultChecked;
  if (!field.options) return field.value !== field.defaultValue;
  const first = [...field.options].findIndex((option) => option.defaultSelected);
  return field.selectedIndex !== Math.max(0, first);
}

// Where focus should go, best first: the control itself, its panel, then the nearest row.
function focusChoices() {
  const active = document.activeElement;
  const row = active.closest(".row");
  const rows = [row, row?.nextElementSibling, row?.previousElementSibling];
  const slot = active.id.split("-")[0];
  return [
    active.id,
    active.closest("details")?.querySelector("summary").id,
    ...rows.flatMap((each) => {
      const buttons = each ? all(":scope > .buttons button", each) : [];
      return (buttons.find((button) => button.id.startsWith(`${slot}-`)) ?? buttons[0])?.id;
    }),
    "main",
  ];
}

async function redraw(address, sent) {
  const response = await fetch(address);
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  // If the memory has gone meanwhile, an error page would take the draft with it.
  if (!response.ok) return;

  const drafts = all("input[id], textarea[id], select[id]")
    .filter((field) => field.form !== sent && isDraft(field));
  const panels = all("details[id]").map((panel) => [panel.id, panel.open && !panel.contains(sent)]);
  const choices = focusChoices();
  const { selectionStart, selectionEnd } = document.activeElement;
  const { scrollX, scrollY } = window;

  byId("page").replaceWith(fresh.getElementById("page"));
  document.title = fresh.title;
  for (const [id, open] of panels) byId(id)?.toggleAttribute("open", open);
  for (const { id, value, checked } of drafts) Object.assign(byId(id) ?? {}, { value, checked });
  const reachable = (element) =>
    element && (element.matches("summary") || !element.closest("details:not([open])"));
  const target = choices.map(byId).find(reachable);
  target.focus({ preventScroll: true });
  if (selectionStart != null && target.id === choices[0]) {
    target.setSelectionRange(selectionStart, selectionEnd);
  }
  scrollTo(scrollX, scrollY);
}

async function send(form, button) {
  const body = new URLSearchParams(new FormData(form));
  const response = await fetch(form.action, { method: "POST", body });
  // The gate answers in plain text, to a page left over from an earlier run.
  if (response.status === 403) return complain(button, await response.text());
  const { message, location: next } = await response.json();
  if (!response.ok) {
    await redraw(location.href, null);
    return complain(byId(button.id), message);
  }
  await redraw(next ?? location.href, form);
  if (next) {
    history.replaceState(null, "", next);
    scrollTo(0, 0);
  }
  announce(message);
}

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (form.method !== "post") return;
  event.preventDefault();
  if (busy) return;
  busy = true;
  const button = form.querySelector("button");
  form.setAttribute("aria-busy", "true");
  try {
    await send(form, button);
  } catch {
    complain(button, STOPPED);
  } finally {
    busy = false;
    form.removeAttribute("aria-busy");
  }
});

document.addEventListener("click", (event) => {
  if (event.target.id === "dismiss") dismiss();
  if (!event.target.closest("#switcher")) byId("switcher")?.removeAttribute("open");
  // The second click of a double click could land on the row that has just moved up.
  if (event.detail > 1 && event.target.closest("form[method=post] button")) event.preventDefault();
});

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  const modified = event.ctrlKey || event.metaKey;
  if (key === "Enter" && modified && target.matches("textarea")) {
    target.form.requestSubmit();
  } else if (key === "Escape" && !event.isComposing) {
    const panel = target.closest("details[open]");
    panel?.removeAttribute("open");
    panel?.querySelector("summary").focus();
    dismiss();
  } else if (key === "/" && !modified && !target.matches("input, textarea, select")) {
    event.preventDefault();
    const link = document.querySelector(".top nav a:nth-child(2)");
    if (byId("q")) byId("q").focus();
    else if (link) location.href = `${link.href}#q`;
  }
});
