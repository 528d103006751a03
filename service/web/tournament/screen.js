// A tournament's live screen: the viewer's part in it, the bracket or cross table, and the places.

import { ownPlayerId } from "../game/identity.js";
import { checkSignIn } from "../game/signing-in.js";
import { count, rulesInWords } from "../game/words.js";
import { dataTable } from "../lib/controls.js";
import { h, refill } from "../lib/dom.js";
import { timeLeft } from "../lib/time.js";
import { checkClosed } from "../net/closed.js";
import { invitation } from "../screens/sharing.js";
import { tabs } from "../screens/tabs.js";
import { bracket } from "./bracket.js";
import { crossTable, LEGEND } from "./cross-table.js";
import { organiserToken } from "./kept.js";
import { matchList } from "./match-list.js";
import { organiserPanel } from "./organiser.js";
import { ownPart } from "./own-part.js";
import { openTournament } from "./tournament.js";
import {
  deadlineText,
  KINDS,
  playerName,
  playerNames,
  STATUSES,
  tickCountdowns,
  tournamentName,
} from "./words.js";

export async function tournamentScreen(signal, id) {
  // What is offered here depends on whether the service still knows the player.
  await Promise.all([checkClosed(signal), checkSignIn(signal)]);
  const tournament = await openTournament(id, signal);
  tournament.follow(signal);
  tickCountdowns(signal);

  /** An element that is kept current. With the class `parts`, it is hidden while it is empty. */
  function live(selector, content) {
    const element = h(selector);
    tournament.show(() => refill(element, content(tournament)), signal);
    return element;
  }

  const invite = h("section.panel", invitation(`tournament/${id}`, "A tournament of War"));
  const isKnockout = tournament.view.kind === "knockout";
  const title = isKnockout ? "Bracket" : "Cross table";
  const chart = isKnockout ? bracket : crossTable;
  // Only what is inside it is redrawn, so it stays scrolled as it is.
  const scroller = live("div.scroller", ({ view }) => view.matches.length > 0 && chart(tournament));
  Object.assign(scroller, { tabIndex: 0, role: "group", ariaLabel: title });
  const matches = h("section.panel", h("h2", title), scroller, !isKnockout && h("p.hint", LEGEND));
  tournament.show(() => {
    const { view, setup, entrant } = tournament;
    invite.hidden = view.status !== "open" || Boolean(setup.invited) || !(entrant || organiserToken(id));
    matches.hidden = !view.matches.length;
  }, signal);

  return h(
    "div.stack.tournament",
    tournamentHeader(tournament, ""),
    live("p.hint", facts),
    live("p.warning.parts", historyWarning),
    h(
      "div.columns",
      live("section.panel.parts.own-part", ownPart),
      live("section.panel.parts", ending),
      organiserPanel(tournament, signal),
      invite,
      live("section.panel.parts", roster),
    ),
    matches,
    !isKnockout && matchList(tournament, signal),
    rules(tournament),
  );
}

/** The heading of a tournament's two screens, with the links between them. */
export function tournamentHeader({ id, view }, current) {
  const route = `tournament/${id}`;
  const nav = tabs("This tournament", { [route]: "Tournament", [`${route}/audit`]: "Audit" }, route + current);
  return h("div.game-header", h("h1", tournamentName(view)), nav);
}

function facts({ view, setup }) {
  const time = `${timeLeft(setup.match_seconds)} for a match`;
  return [STATUSES[view.status], KINDS[view.kind], count(view.players.length, "player"), time].join(" · ");
}

function historyWarning({ id, disputed }) {
  const link = h("a", { href: `#/tournament/${id}/audit` }, "See the audit");
  return disputed && ["This history is not the one that this browser has receipts for. ", link];
}

function roster(tournament) {
  const { status, players } = tournament.view;
  const item = ({ id }) => h("li", { "data-own": id === ownPlayerId() }, playerName(tournament, id));
  const list = players.length ? h("ul.roster", players.map(item)) : h("p.hint", "Nobody has entered yet.");
  return status === "open" && [h("h2", "Players"), list];
}

function ending(tournament) {
  const { view, setup, events } = tournament;
  if (view.status === "ended") return places(tournament);
  if (view.status !== "closing") return null;
  const last = events.findLast(({ type }) => type === "match_decided");
  const end = new Date(Date.parse(last.time) + setup.dispute_seconds * 1000).toISOString();
  return [
    h("h2", "Every match is decided"),
    h("p", "The places become final at ", deadlineText(end), ", or later if a dispute is open then."),
    h("p.hint", "To dispute a game that you played, open it and press “Something is wrong”."),
  ];
}

function places(tournament) {
  const { id, view } = tournament;
  const first = view.places.filter(({ place }) => place === 1).map(({ player }) => player);
  const isKnockout = view.kind === "knockout";
  const verb = first.length > 1 ? " share first place" : " wins";
  const row = ({ player, place, wins, draws, losses }) => [
    h(
      "span.player",
      h("span.rank", { "data-rank": (isKnockout || wins > 0) && place }, place),
      playerName(tournament, player),
    ),
    ...(isKnockout ? [wins, losses] : [wins, draws, losses]),
  ];
  const headings = ["Player", "Won", !isKnockout && "Drew", "Lost"].filter(Boolean);
  return [
    h("h2", first.length ? [playerNames(tournament, first), verb] : "Nobody won the final"),
    view.matches.some(({ voided }) => voided) &&
      h("p.warning", "A game was ruled void after the end. That does not change the places."),
    h("div.standings", dataTable("Places", headings, view.places.map(row))),
    h("a.button", { href: `#/tournament/${id}/audit`, "data-key": "audit" }, "Was it fair?"),
  ];
}

function rules({ view, setup }) {
  const own = [
    view.kind === "knockout"
      ? "The loser of a match is out, and a drawn game is played again."
      : "Everyone meets once. Most wins come first, and then fewest losses.",
    "Whoever has not come to a match by its deadline forfeits it, and so does whoever leaves before the deal.",
    "A game that is still running at the deadline is played out by the service.",
  ];
  const items = [...own, ...rulesInWords(setup)].map((rule) => h("li", rule));
  return h("details.panel", h("summary", "Rules of this tournament"), h("ul.prose", items));
}
