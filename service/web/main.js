// Shows the screen that the address names. A game's id stays in the fragment, out of proxies' logs.

import { attendTables } from "./game/attending.js";
import { onPlayerChange } from "./game/identity.js";
import { withOwnSeat } from "./game/moving.js";
import { h } from "./lib/dom.js";
import { clearNewsOf, clearProblem, report } from "./lib/notices.js";
import { BROKEN_MOMENT, readGame, tidyAddress } from "./lib/typed.js";
import { Refusal } from "./net/api.js";
import { auditScreen } from "./screens/audit.js";
import { disputeScreen } from "./screens/dispute.js";
import { gameScreen } from "./screens/game.js";
import { seatLinkScreen } from "./screens/hand-over.js";
import { homeScreen } from "./screens/home.js";
import { unlessLost } from "./screens/lost.js";
import { announceGame } from "./screens/own-games.js";
import { playerScreen } from "./screens/player.js";
import { replayScreen } from "./screens/replay.js";
import { signInLinkScreen } from "./screens/sign-in.js";
import { standingsScreen } from "./screens/standings.js";
import { statisticsScreen } from "./screens/statistics.js";
import { supportDisputeScreen } from "./support/dispute.js";
import { finderScreen } from "./support/finder.js";
import { forSupport } from "./support/frame.js";
import { supportGameScreen } from "./support/game.js";
import { queueScreen } from "./support/queue.js";
import { tournamentAuditScreen } from "./tournament/audit.js";
import { callToMatches } from "./tournament/calling.js";
import { newTournamentScreen } from "./tournament/new.js";
import { organiserLinkScreen } from "./tournament/organiser.js";
import { tournamentScreen } from "./tournament/screen.js";

// A screen takes a signal that aborts when the user leaves, and the parts of its address. It
// returns its content, or the address to show in its place.
const ROUTES = [
  [/^(?:#\/?)?$/, "Play", homeScreen],
  [/^#\/game\/([\w-]+)\/?$/, "Table", unlessLost(gameScreen)],
  [/^#\/replay\/([\w-]+)(?:\/(\d+)|\/round\/(\d+))?\/?$/, "Replay", unlessLost(replayScreen)],
  [/^#\/audit\/([\w-]+)\/?$/, "Audit", withOwnSeat(auditScreen)],
  [/^#\/dispute\/([\w-]+)(?:\/(\d+))?\/?$/, "Dispute", withOwnSeat(disputeScreen)],
  [/^#\/account(?:\/([\w-]+))?\/?$/, "Account", playerScreen],
  [/^#\/?(signin\b.*)/i, "Sign in", signInLinkScreen],
  [/^#\/?(seat\b.*)/i, "Table", seatLinkScreen],
  [/^#\/tournament\/new$/, "New tournament", newTournamentScreen],
  [/^#\/tournament\/([a-z2-7]{20})\/audit/, "Audit", tournamentAuditScreen],
  [/^#\/tournament\/([a-z2-7]{20})/, "Tournament", tournamentScreen],
  [/^#\/(organiser\b.*)/, "Tournament", organiserLinkScreen],
  [/^#\/support(?:\/(ruled))?\/?$/, "Support", forSupport(queueScreen)],
  [/^#\/support\/games(?:\?(.*))?$/, "Support", forSupport(finderScreen)],
  [/^#\/support\/game\/([\w-]+)\/?$/, "Support", forSupport(supportGameScreen)],
  [/^#\/support\/dispute\/([\w-]+)\/?$/, "Support", forSupport(supportDisputeScreen)],
  [/^#\/standings(?:\/([^?]+?))?\/?(?:\?(.*))?$/, "Standings", standingsScreen],
  [/^#\/statistics$/, "Statistics", statisticsScreen],
  [/^/, "Not found", () => deadEnd("There is no such page. Check that the link is whole.")],
];

const main = document.querySelector("main");
let visit = new AbortController();

async function show() {
  visit.abort();
  visit = new AbortController();
  const { signal } = visit;
  const address = tidyAddress(location.hash);
  const isBroken = /^#\/(replay|dispute)\//.test(address) && readGame(location.hash)?.isBroken;
  if (address !== location.hash) history.replaceState(null, "", address);
  const [pattern, title, screen] = ROUTES.find(([route]) => route.test(location.hash));
  document.title = `${title} · War`;
  markCurrentLink();
  clearProblem();
  if (isBroken) report(BROKEN_MOMENT);
  clearNewsOf(location.hash);
  main.replaceChildren(h("p.loading", "Loading…"));
  attendTables(location.hash.match(/^#\/game\/([\w-]+)/)?.[1], announceGame, signal);

  let content;
  try {
    content = await screen(signal, ...location.hash.match(pattern).slice(1));
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    content = deadEnd(error.message);
  }
  signal.throwIfAborted();
  if (typeof content === "string") {
    history.replaceState(null, "", content);
    return show();
  }
  main.replaceChildren(content);
  onPlayerChange(show, signal);
  callToMatches(signal);
  scrollTo(0, 0);
  // A screen reader notices no new page unless the focus moves into it.
  const heading = main.querySelector("h1");
  heading.tabIndex = -1;
  heading.focus({ preventScroll: true });
}

function markCurrentLink() {
  for (const link of document.querySelectorAll(".top nav a")) {
    link.setAttribute("aria-current", link.hash === (location.hash || "#/") ? "page" : "false");
  }
}

function deadEnd(reason) {
  return h(
    "div.panel.narrow",
    h("h1", "Nothing to show"),
    h("p", reason),
    h("a.button", { href: "#/" }, "Back to the start"),
  );
}

// Every failure ends up here, so that none is silent and no button needs a handler of its own.
addEventListener("unhandledrejection", (event) => {
  const userLeft = event.reason.name === "AbortError";
  if (userLeft || event.reason instanceof Refusal) event.preventDefault();
  if (!userLeft) report(event.reason.message);
});
addEventListener("hashchange", show);
show();
