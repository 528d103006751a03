// A player's disputes: sending one, and learning how it was ruled.

import { randomHex } from "../lib/random.js";
import { sleep } from "../lib/time.js";
import { get, post, Refusal } from "../net/api.js";
import { keep, kept } from "./kept.js";

const POLL_EVERY = 3000;

export const isOpen = (dispute) => dispute.status === "open";

export const outcomeOf = (dispute) => dispute.rulings.at(-1)?.outcome;

/** A ruling that the result stands changes nothing while another dispute's keeps the game void. */
export const effectOf = (outcome, voided) =>
  outcome === "stands" && voided ? "overruled" : outcome;

export const isLoss = ({ code }) => code === "game_not_found" || code === "game_damaged";

/**
 * As this browser last heard them. Disputes come oldest first. A `lost` game cannot be shown. If it
 * is also `gone`, and not only damaged, its seats' tokens went with it.
 */
export function lastNews(id) {
  const { disputes = [], voided = false, lost = false, gone = false } = kept(id)?.news ?? {};
  return { disputes, voided, lost, gone };
}

/** Asks the service. What it will not say stays as it was last heard. */
export async function fetchNews(id, signal) {
  const changes = {};
  try {
    const { game } = await get(`/games/${id}`, { signal });
    Object.assign(changes, { voided: game.voided, lost: false, gone: false });
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    if (isLoss(error)) Object.assign(changes, { lost: true, gone: error.status === 404 });
  }
  const disputes = await ownDisputes(id, signal);
  return remember(id, { ...changes, disputes });
}

/** Calls `show` with the news whenever they differ from `shown`. It asks while a dispute is open. */
export async function followNews(id, signal, shown, show) {
  let known = shown.disputes;
  for (;;) {
    await sleep(POLL_EVERY, signal);
    // Another tab may have sent a dispute, or heard its ruling.
    const { disputes: stored, gone } = lastNews(id);
    const disputes = stored.some(isOpen) && !gone ? await ownDisputes(id, signal) : stored;
    if (JSON.stringify(disputes) === JSON.stringify(known)) continue;
    const news = await fetchNews(id, signal);
    known = news.disputes;
    show(news);
  }
}

/** Saved before it is sent, so that a retry or a reload repeats the very same request. */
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

async function ownDisputes(id, signal) {
  const token = kept(id)?.token;
  if (!token) return [];
  try {
    return (await get(`/games/${id}/disputes`, { token, signal })).disputes;
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return lastNews(id).disputes;
  }
}

function remember(id, changes) {
  const news = { ...lastNews(id), ...changes };
  if (kept(id)) keep(id, { news });
  return news;
}
