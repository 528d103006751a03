// The home screen's tournaments: the player's own, and the listed ones that can be entered.

import { count } from "../game/words.js";
import { h, refill } from "../lib/dom.js";
import { dateText, whileInView } from "../lib/time.js";
import { get } from "../net/api.js";
import { checkClosed, isClosed } from "../net/closed.js";
import { ownTournaments } from "./calling.js";
import { isOver, opened } from "./tournament.js";
import { KINDS, STATUSES, tournamentName } from "./words.js";

const REFRESH_EVERY = 10_000;
const PAGE = 5;
const MOST_LISTED = 100;

export function tournamentLists(signal) {
  const content = h("div.stack");
  const more = h("button", { onclick: showMore }, "Show more tournaments");
  const start = h("a.button", { href: "#/tournament/new" }, "New tournament");
  const element = h("section.panel", h("h2", "Tournaments"), content, more, start);
  let [own, listed, wanted] = [[], [], PAGE];

  function draw() {
    const others = listed.filter(({ id }) => !own.some((each) => each.id === id));
    const part = (title, rows) =>
      rows.length > 0 && [h("h3", title), h("ul.games", rows.slice(0, wanted).map(row))];
    const isEmpty = !own.length && !others.length;
    refill(
      content,
      part("Yours", own),
      part("Open to all", others),
      isEmpty && h("p.hint", "A knockout or a round robin, which friends enter by a link."),
    );
    more.hidden = Math.max(own.length, others.length) <= wanted;
    start.hidden = isClosed();
    element.hidden = isEmpty && isClosed();
  }

  function showMore() {
    wanted += PAGE;
    draw();
  }

  async function refresh() {
    try {
      listed = (await get(`/tournaments?status=open&limit=${MOST_LISTED}`, { signal })).tournaments;
      own = (await ownTournaments(signal)).sort((a, b) => isOver(a) - isOver(b));
    } catch (error) {
      // The home screen itself says when the sign-in is refused, and a limit passes.
      if (!["unknown_token", "rate_limited"].includes(error.code)) throw error;
    }
    draw();
  }

  draw();
  checkClosed(signal, draw);
  whileInView(REFRESH_EVERY, signal, refresh);
  return element;
}

function row({ id, name, kind, status, player_count, created_at }) {
  const isAwaited = opened.get(id)?.ownOpenMatches.length > 0;
  const state = isAwaited ? h("b.awaited-here", "Your match is open") : STATUSES[status];
  const facts = [KINDS[kind], count(player_count, "player"), dateText(created_at)];
  const content = [h("span", tournamentName({ name })), h("small", state, ` · ${facts.join(" · ")}`)];
  return h("li", h("a", { href: `#/tournament/${id}`, "data-key": id }, content));
}
