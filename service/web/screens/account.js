// The service's account of the round that the replay is in.

import { fill, h } from "../lib/dom.js";
import { debounced } from "../lib/time.js";
import { isolateNames } from "../game/words.js";
import { get, Refusal } from "../net/api.js";
import { complaintLink } from "./news.js";

export function accountPanel({ id, timeline, signal }) {
  const heading = h("h2");
  const body = h("div.stack.account");
  const complaint = h("div.buttons");
  const loadSoon = debounced(150, signal, load);
  const loaded = new Map();
  let wanted;

  async function load() {
    const asked = wanted;
    if (loaded.has(asked.key)) return;
    try {
      const { account } = await get(`/games/${id}/rounds/${asked.round}`, { signal });
      loaded.set(asked.key, account);
      if (asked.key === wanted.key) showAccount();
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      if (asked === wanted) showRefusal(error);
    }
  }

  function show(content, { busy = false } = {}) {
    fill(body, content).setAttribute("aria-busy", String(busy));
  }

  function showAccount() {
    const item = (sentence) => h("li", isolateNames(sentence, timeline.latest));
    show(h("ol.prose", loaded.get(wanted.key).map(item)));
  }

  function showRefusal({ message }) {
    show([
      h("p.warning", { role: "alert" }, `This round's account did not load. ${message}`),
      h("button", { onclick: startLoading }, "Try again"),
    ]);
  }

  function startLoading() {
    show(h("p.hint", "Loading the account…"), { busy: true });
    loadSoon();
  }

  function update(version) {
    const round = timeline.roundOf(version);
    // While the game is played, its last round grows. The end names every round's face-down cards.
    const key = `${round} ${timeline.eventsOf(round).length} ${Boolean(timeline.latest.result)}`;
    if (key === wanted?.key) return;
    const sameRound = round === wanted?.round;
    wanted = { round, key };
    if (!sameRound) fill(complaint, complaintLink(id, round));
    heading.textContent = round ? `Round ${round.toLocaleString("en")}` : "Up to the deal";
    if (loaded.has(key)) showAccount();
    else if (sameRound) loadSoon();
    else startLoading();
  }
  return { element: h("section.panel", heading, body, complaint), update };
}
