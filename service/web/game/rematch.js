import { get, put } from "../net/api.js";
import { commitmentTo } from "./chain.js";
import { heldPlayer, switchTo } from "./identity.js";
import { keep, kept } from "./kept.js";
import { resumeSeat } from "./moving.js";
import { cancelGame, createGame, join } from "./seating.js";
import { guestSecrets, rematchSecrets } from "./secrets.js";

/**
 * The game that is on offer as the rematch, or null. An offer lapses if its table is closed. A seat
 * that this person took there on another device is kept here too.
 */
export async function currentOffer({ id, signal }, token = kept(id)?.token) {
  const offer = await get(`/games/${id}/rematch`, { token, signal });
  if (!offer.game) return null;
  const { game } = await get(`/games/${offer.game}`, { signal });
  if (!game.result && !kept(game.id)?.token) {
    resumeSeat(game.id, game.seats, game.created_at);
    if (kept(id)?.secret) await resumeGuest(id, game, signal);
  }
  if (kept(game.id)) noteLeague(id, game.id);
  return game;
}

/** The first offer stands, so the game that comes back may be another player's. */
export async function offerRematch(game) {
  const { id, timeline, signal } = game;
  const { setup, result } = timeline.latest;
  const own = await createGame({
    seats: seatsToFill(game).map(({ joined }) => (joined?.kind === "bot" ? { bot: true } : null)),
    rules: setup.rules,
    turn_seconds: setup.turn_seconds,
    listed: setup.listed && !result.hands,
  });
  const first = await put(`/games/${id}/rematch`, { game: own }, { token: kept(id).token });
  if (first.game !== own) await cancelGame(own);
  return (await get(`/games/${first.game}`, { signal })).game;
}

/** Whether the seat is a registered player's, as whom this browser cannot join another game. */
export function needsSignIn({ seat, timeline }) {
  const { given, joined } = timeline.latest.seats[seat];
  const player = heldPlayer(joined.player);
  return Boolean(given && joined.player && (!player || player.refused));
}

/** Does nothing if the seat's name was erased. The table's form then asks who is joining. */
export async function joinRematch({ id, seat, timeline }, next) {
  const { given, joined } = timeline.latest.seats[seat];
  if (!given) return;
  const secrets = joined.player ? {} : rematchSecrets(kept(id), next);
  if (joined.player) switchTo(joined.player);
  await join(next, { name: given, counted: Boolean(joined.player) }, secrets);
  noteLeague(id, next);
}

/** The seat of whoever closed a table before its deal, if that can be told. */
export function leaverOf({ seat, isHost, timeline: { events, latest } }) {
  if (latest.result.hands) return undefined;
  if (latest.result.reason !== "cancelled") {
    return events.find(({ data }) => data.reason === "resigned")?.data.seat;
  }
  if (isHost) return seat;
  // No event names the host. A page that sets a table sits down first, and an app does not sit.
  const { tags = {}, reserved = [] } = latest.setup;
  const first = latest.seats.find(({ joined }) => joined && joined.kind !== "bot")?.number;
  const isApps = Object.keys(tags).length > 0 || reserved.some(Boolean);
  return isApps || first === seat ? undefined : first;
}

/** Whoever closed the table is not waited for again, if two seats for people remain. */
function seatsToFill(game) {
  const { seats } = game.timeline.latest;
  const leaver = leaverOf(game);
  const others = seats.filter(({ number }) => number !== leaver || number === game.seat);
  return others.filter(({ joined }) => joined?.kind !== "bot").length > 1 ? others : seats;
}

/** Repeats the join that another device made, if one did. The service answers with the same seat. */
async function resumeGuest(id, next, signal) {
  const secrets = rematchSecrets(kept(id), next.id);
  const commitment = commitmentTo(next.id, guestSecrets(secrets.secret, next.id).entropy);
  const { events } = await get(`/games/${next.id}/events?limit=20`, { signal });
  const joined = events.find(({ data }) => data.commitment === commitment);
  if (!joined?.personal || next.seats[joined.data.seat]?.out) return;
  await join(next.id, { name: joined.personal.name, counted: false }, secrets);
}

function noteLeague(id, next) {
  const leftLeague = kept(id)?.summary?.league ?? kept(id)?.leftLeague;
  if (leftLeague) keep(next, { leftLeague });
}
