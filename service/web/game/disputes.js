// A player's disputes: sending one, and learning how it was ruled.

import { randomHex } from "../lib/random.js";
import { whileInView } from "../lib/time.js";
import { get, post, Refusal } from "../net/api.js";
import { nullIfRefused } from "../net/refusals.js";
import { ownPlayerId } from "./identity.js";
import { keep, kept } from "./kept.js";

const POLL_EVERY = 3000;
const NO_NEWS = { disputes: [], voided: false, notices: [], lost: false, gone: false };

/** The news of games that this browser does not keep, by game and player. */
const unkept = new Map();
const unkeptKey = (id) => `${id} ${ownPlayerId()}`;

export const isOpen = (dispute) => dispute.status === "open";

export const outcomeOf = (dispute) => dispute.rulings.at(-1)?.outcome;

/** A ruling that the result stands changes nothing while another dispute's keeps the game void. */
export const effectOf = (outcome, voided) =>
  outcome === "stands" && voided ? "overruled" : outcome;

export const isLoss = ({ code }) => code === "game_not_found" || code === "game_damaged";

/**
 * A game's news as this browser last heard them, with the oldest dispute first. A `lost` game cannot
 * be shown. If it is also `gone`, and not only damaged, its seats' tokens went with it.
 */
export function lastNews(id) {
  return { ...NO_NEWS, ...(kept(id)?.news ?? unkept.get(unkeptKey(id))) };
}

/** Asks the service for a game's news. Any part that it refuses stays as it was last heard. */
export async function fetchNews(id, signal, token = kept(id)?.token) {
  const [state, rulings, disputes] = await Promise.all([
    stateOf(id, signal),
    get(`/games/${id}/rulings`, { signal }).then((answer) => answer.rulings, nullIfRefused),
    ownDisputes(id, signal, token),
  ]);
  const ruled = rulings?.length && { voided: rulings.at(-1).voided, notices: noticesOf(rulings) };
  return remember(id, { ...(rulings && { notices: [] }), ...state, ...ruled, disputes });
}

/**
 * Calls `show` with the news now, and whenever they change. An open dispute is asked about often,
 * and all else `every` so many milliseconds: another device or another player may have complained.
 */
export function followNews(id, signal, show, { every = 15_000, token } = {}) {
  let [askedAt, shown] = [Number.NEGATIVE_INFINITY, null];

  async function isDue() {
    if (Date.now() - askedAt > every) return true;
    const { disputes, gone } = lastNews(id);
    if (gone || !disputes.some(isOpen)) return false;
    return JSON.stringify(await ownDisputes(id, signal, token)) !== JSON.stringify(disputes);
  }

  return whileInView(POLL_EVERY, signal, async () => {
    if (await isDue()) {
      await fetchNews(id, signal, token);
      askedAt = Date.now();
    }
    const news = lastNews(id);
    if (JSON.stringify(news) !== shown) show(news);
    shown = JSON.stringify(news);
  });
}

/** Newest first. A notice from before the game last became void, or ceased to be, is out of date. */
function noticesOf(rulings) {
  const since = rulings.findLastIndex(({ voided }) => voided !== rulings.at(-1).voided) + 1;
  const current = rulings.slice(since).filter(({ notice }) => notice);
  return current.map(({ notice, time }) => ({ notice, time })).reverse();
}

/** The dispute is saved before it is sent, so that a retry or a reload repeats the very same request. */
export function sendDispute(id, { claim, round }) {
  const { sending, receipts } = kept(id);
  if (sending?.body.claim !== claim || sending.body.round !== round) {
    keep(id, { sending: { key: randomHex(), body: { claim, round, receipts } } });
  }
  return finishSending(id);
}

export async function finishSending(id) {
  const { token, sending } = kept(id);
  try {
    await post(`/games/${id}/disputes`, sending.body, { token, key: sending.key, seconds: 120 });
    keep(id, { sending: null, draft: null });
  } catch (error) {
    // After a fault the dispute may have been opened, so the request is kept for another try.
    if (error.status !== 500) keep(id, { sending: null });
    throw error;
  }
}

async function stateOf(id, signal) {
  try {
    const { game } = await get(`/games/${id}`, { signal });
    return { voided: game.voided, lost: false, gone: false };
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return isLoss(error) ? { lost: true, gone: error.status === 404 } : {};
  }
}

async function ownDisputes(id, signal, token = kept(id)?.token) {
  if (!token) return [];
  const answer = await get(`/games/${id}/disputes`, { token, signal }).catch(nullIfRefused);
  return (answer ?? lastNews(id)).disputes;
}

function remember(id, changes) {
  const news = { ...lastNews(id), ...changes };
  if (kept(id)) keep(id, { news });
  else unkept.set(unkeptKey(id), news);
  return news;
}
