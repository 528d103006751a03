// The service's account of the round that the replay is in.

import { fill, h } from "../lib/dom.js";
import { debounced, sleep } from "../lib/time.js";
import { isolateNames } from "../game/words.js";
import { get } from "../net/api.js";
import { complaintLink } from "./news.js";

// Deep in a long game, an account counts against the address's rate limit by the events before it.
// This much rest for each, in milliseconds, keeps a replay to half of the default limit.
const REST_PER_EVENT = 0.2;

export function accountPanel({ id, timeline, signal }) {
  const heading = h("h2");
  const list = h("ol.prose.account");
  const complaint = h("div.buttons");
  const loadSoon = debounced(250, signal, load);
  let wanted;
  let restUntil = 0;

  async function load() {
    const asked = wanted;
    await sleep(restUntil - performance.now(), signal);
    if (asked !== wanted) return;
    restUntil = performance.now() + asked.version * REST_PER_EVENT;
    let sentences;
    try {
      sentences = (await get(`/games/${id}/rounds/${asked.round}`, { signal })).account;
    } catch (error) {
      if (error.code !== "rate_limited") throw error;
      sentences = [error.message];
    }
    if (asked !== wanted) return;
    fill(
      list,
      sentences.map((sentence) => h("li", isolateNames(sentence, timeline.latest))),
    );
    list.setAttribute("aria-busy", "false");
  }

  function update(version) {
    const round = timeline.roundOf(version);
    // The account of the last round grows for as long as the game is played.
    const through = round === timeline.roundOf(timeline.length) ? timeline.length : null;
    if (round === wanted?.round && through === wanted.through) return;
    if (round !== wanted?.round) fill(complaint, complaintLink(id, round));
    wanted = { round, through, version };
    heading.textContent = round ? `Round ${round.toLocaleString("en")}` : "Up to the deal";
    list.setAttribute("aria-busy", "true");
    loadSoon();
  }
  return { element: h("section.panel", heading, list, complaint), update };
}
