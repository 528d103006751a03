// The time that is left before the clock flips for whoever is waited for.

import { h, setVariables } from "../lib/dom.js";
import { timeLeft } from "../lib/time.js";
import { serviceNow } from "../net/clock.js";

const TICK = 250;
const URGENT_SECONDS = 5;

/** Null in a game with no turn clock. */
export function turnClock({ timeline, signal }) {
  const allowed = timeline.latest.setup.turn_seconds;
  if (!allowed) return null;
  const text = h("span");
  const element = h(
    "div.turn-clock",
    { role: "timer", "aria-label": "Turn clock" },
    text,
    h("span.track", h("span.bar")),
  );

  function tick() {
    const { turnAt, result } = timeline.latest;
    element.hidden = Boolean(result);
    if (result || signal.aborted) return;
    const left = Math.min(Math.max(allowed - (serviceNow() - turnAt) / 1000, 0), allowed);
    text.textContent = left ? `The clock flips in ${timeLeft(Math.ceil(left))}` : "Time is up";
    element.classList.toggle("urgent", left <= Math.min(URGENT_SECONDS, allowed / 2));
    setVariables(element, { share: left / allowed });
    setTimeout(tick, TICK);
  }

  tick();
  return element;
}
