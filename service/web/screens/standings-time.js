// Moves the standings in time. The time, and whose rank is charted, are in the page's address.

import { field } from "../lib/controls.js";
import { fill, h } from "../lib/dom.js";
import { dateText } from "../lib/time.js";
import { Refusal } from "../net/api.js";
import { serviceNow } from "../net/clock.js";

const BROKEN_TIME = "The time in this link cannot be read. Check that the link is whole.";

/** `{ at, player }` from the address's query. Either is null if it is left out. */
export function viewIn(query = "") {
  const given = new URLSearchParams(query.replaceAll("+", "%2B"));
  const at = given.get("at") ? new Date(given.get("at")) : null;
  if (Number.isNaN(at?.getTime())) throw new Refusal({ detail: BROKEN_TIME });
  return { at: at?.toISOString() ?? null, player: given.get("player")?.toLowerCase() || null };
}

/** The address of the standings that are shown, with another view. */
export function addressWith({ at, player }) {
  const query = [at && `at=${at}`, player && `player=${encodeURIComponent(player)}`];
  return [location.hash.split("?")[0], query.filter(Boolean).join("&")].filter(Boolean).join("?");
}

/** `onMove` gets a time, or null for now. `show` is told of the time that is shown. */
export function timeControls(onMove, isOpen) {
  const box = h("input", { type: "datetime-local", step: 1, max: "9999-12-31T00:00" });
  const said = h("p.hint", { role: "status" });
  const button = (label, onclick) => h("button", { type: "button", onclick }, label);
  const onward = [button("A day later", () => step(1)), button("Now", () => onMove(null))];
  let shown = null;

  const moveTo = (time) => onMove(time < serviceNow() ? time.toISOString() : null);

  // By the calendar, since the day on which the clocks change does not have 24 hours.
  function step(days) {
    const time = new Date(shown ?? Math.floor(serviceNow() / 1000) * 1000);
    time.setDate(time.getDate() + days);
    return moveTo(time);
  }

  function submit(event) {
    event.preventDefault();
    return box.value ? moveTo(new Date(box.value)) : onMove(null);
  }

  function show(at) {
    shown = at;
    box.value = at ? localTime(new Date(at)) : "";
    for (const each of onward) each.setAttribute("aria-disabled", !at);
    fill(said, at && `As it stood on ${dateText(at, "long")}. Names are today's.`);
  }

  const form = h(
    "form.stack",
    { onsubmit: submit },
    h("div.inline", field("Go back to", box), h("button", "Show")),
    h("div.steps", button("A day earlier", () => step(-1)), onward),
  );
  const folded = h("details", { open: isOpen }, h("summary", "See it at an earlier time"), form);
  const element = h("div.time-travel", folded, said);
  return { element, show };
}

/** As a `datetime-local` box takes it. */
function localTime(time) {
  return new Date(time - time.getTimezoneOffset() * 60_000).toISOString().slice(0, 19);
}
