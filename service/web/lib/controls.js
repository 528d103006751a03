import { h } from "./dom.js";
import { clearProblem } from "./notices.js";

export function field(label, control) {
  return h("label.field", h("span", label), control);
}

export function checkbox(label, attributes) {
  return h("label.check", h("input", { type: "checkbox", ...attributes }), h("span", label));
}

/** `choices` are [value, label] pairs. */
export function select(attributes, choices, chosen) {
  const option = ([value, label]) => h("option", { value, selected: value === chosen }, label);
  return h("select", attributes, choices.map(option));
}

/** An event handler that ignores a second press while the first is under way. */
export function oneAtATime(work) {
  return async (event) => {
    const control = event.currentTarget;
    event.preventDefault();
    if (control.classList.contains("busy")) return;
    control.classList.add("busy");
    clearProblem();
    try {
      await work(event);
    } finally {
      control.classList.remove("busy");
    }
  };
}

export function confirmed(question, yes) {
  const dialog = h(
    "dialog.panel",
    { "aria-labelledby": "question" },
    h("p", { id: "question" }, question),
    h(
      "div.buttons",
      h("button", { onclick: () => dialog.close() }, "Go back"),
      h("button.primary", { onclick: () => dialog.close("yes") }, yes),
    ),
  );
  document.querySelector("main").append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    });
  });
}

/** The note beside the link that was copied last. The clipboard holds only that one. */
let lastOutcome;

/** A link in a box, with a button that copies it. Returns the element, and `change` for the link. */
export function linkToCopy(label, link) {
  const box = h("input", { readonly: true, value: link, onfocus: () => box.select() });
  const outcome = h("p.hint", { role: "status" });
  const button = h("button", { type: "button", onclick: copy }, "Copy");

  // navigator.clipboard is missing on plain HTTP, where this older command still works.
  function copy() {
    box.focus();
    box.setSelectionRange(0, box.value.length);
    const copied = document.execCommand("copy");
    lastOutcome?.replaceChildren();
    lastOutcome = outcome;
    outcome.textContent = copied ? "Copied." : "The link is selected. Copy it from the box.";
    if (copied) button.focus();
  }

  function change(next) {
    if (next !== box.value) outcome.replaceChildren();
    box.value = next;
  }
  return { element: h("div", h("div.inline", field(label, box), button), outcome), change };
}

/** The first cell of each row is its heading. */
export function dataTable(caption, headings, rows) {
  const row = ([first, ...cells]) =>
    h(
      "tr",
      h("th", { scope: "row" }, first),
      cells.map((cell) => h("td", cell)),
    );
  return h(
    "table",
    h("caption.unseen", caption),
    h(
      "thead",
      h(
        "tr",
        headings.map((heading) => h("th", { scope: "col" }, heading)),
      ),
    ),
    h("tbody", rows.map(row)),
  );
}
