// What the list of games shows of a game, kept so that it can be shown before the service answers.

import { get, Refusal } from "../net/api.js";
import { fetchNews, isLoss, lastNews } from "./disputes.js";
import { keep, kept } from "./kept.js";

/** Takes a game as the API shows or lists it. A listing does not say who is waited for. */
export function summaryOf({ status, seats, waiting = [], result, preset, tags }) {
  return {
    status,
    seats: seats.map(({ name, kind, out }) => ({ name, kind, out })),
    waiting,
    outcome: result && { winner: result.winner, drawn: result.drawn, reason: result.reason },
    preset,
    league: tags?.league ?? null,
  };
}

export const isBeforeDeal = (summary) => ["open", "ready"].includes(summary?.status ?? "open");

/** Asks the service for the game, and returns it. Null if it is lost, or cannot be asked for now. */
export async function refreshSummary(id, signal) {
  try {
    const { game } = await get(`/games/${id}`, { signal });
    if (kept(id)) keep(id, { summary: summaryOf(game) });
    if (lastNews(id).lost) await fetchNews(id, signal);
    return game;
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    if (isLoss(error)) await fetchNews(id, signal);
    return null;
  }
}
