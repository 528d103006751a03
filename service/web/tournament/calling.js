// Calls a player to their match, on whichever screen they are.

import { asPlayer, ownPlayerId, signedIn } from "../game/identity.js";
import { kept } from "../game/kept.js";
import { isBeforeDeal } from "../game/summary.js";
import { h, refill } from "../lib/dom.js";
import { rest } from "../lib/time.js";
import { firstRows } from "../net/pages.js";
import { nullIfRefused } from "../net/refusals.js";
import { changes, isOver, opened, openTournament } from "./tournament.js";
import { playerNames, tournamentName } from "./words.js";

const MOST_LISTED = 100;
const OFTEN = 3000;
const SELDOM = 60_000;
const IN_THE_TITLE = "Your match is open · ";

const bar = document.getElementById("match-call");
/** The games whose call the player has dismissed. */
const dismissed = new Set();
let asked = { player: null, at: 0 };

/** Asks the service for the tournaments that whoever is signed in has entered or organised. */
export async function ownTournaments(signal) {
  const player = signedIn()?.id;
  if (!player) return [];
  const list = (token) => firstRows("tournaments", { player }, MOST_LISTED, signal, token);
  const { rows } = await asPlayer(list);
  for (const row of rows) {
    const known = opened.get(row.id);
    if (known && known.view.version < row.version) await known.sync(signal);
    // One that cannot be read says so on its own screen, and must not hide the others.
    if (!known && !isOver(row)) await openTournament(row.id, signal).catch(nullIfRefused);
  }
  asked = { player, at: Date.now() };
  return rows;
}

/** Watches for the player's open matches. It goes on in a hidden tab, whose title then has the call. */
export async function callToMatches(signal) {
  changes.addEventListener("change", draw, { signal });
  addEventListener("beforeunload", (event) => owesReveal() && event.preventDefault(), { signal });
  for (;;) {
    const isPlaying = [...opened.values()].some(({ entrant, view }) => entrant && !isOver(view));
    const isDue = Date.now() - asked.at >= (isPlaying ? OFTEN : SELDOM);
    draw();
    if (isDue || asked.player !== ownPlayerId()) await ownTournaments(signal).catch(nullIfRefused);
    draw();
    await rest(OFTEN, signal);
  }
}

const openMatches = () =>
  [...opened.values()].flatMap((tournament) =>
    tournament.ownOpenMatches.map((match) => ({ tournament, ...match })),
  );

/** Whether the seat in this game is forfeited unless this site is open when the opponent comes. */
export function mustStay(game) {
  const { entropy, seat, summary } = kept(game) ?? {};
  const isAwaited = summary?.status !== "ready" || summary.waiting.includes(seat);
  return Boolean(entropy) && isBeforeDeal(summary) && isAwaited;
}

const owesReveal = () => openMatches().some(({ game }) => mustStay(game));

function draw() {
  const isHere = (address) => location.hash === `#/${address}`;
  const isNews = ({ game }) => !kept(game)?.token && !dismissed.has(game) && !isHere(`game/${game}`);
  const call = openMatches().find(isNews);
  document.title = (call ? IN_THE_TITLE : "") + document.title.replace(IN_THE_TITLE, "");
  // The tournament's own screen begins with the match.
  refill(bar, call && !isHere(`tournament/${call.tournament.id}`) && callTo(call));
}

function callTo({ tournament, players, game }) {
  function dismiss() {
    dismissed.add(game);
    draw();
  }
  const opponent = playerNames(tournament, players.filter((id) => id !== ownPlayerId()));
  return [
    h("p", tournamentName(tournament.view), ": your match against ", opponent, " is open."),
    h("a.button.primary", { href: `#/game/${game}` }, "Go to your match"),
    h("button.quiet", { onclick: dismiss }, "Later"),
  ];
}
