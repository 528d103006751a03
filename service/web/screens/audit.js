// The service's audit, with the checks that this browser makes for itself.

import { fill, h } from "../lib/dom.js";
import { jsonDownload } from "../lib/download.js";
import { fetchNews, isLoss } from "../game/disputes.js";
import { kept } from "../game/kept.js";
import { verify } from "../game/verify.js";
import { count } from "../game/words.js";
import { proofOffer } from "../log/proof-offer.js";
import { resultCheck } from "../log/result.js";
import { get, post, Refusal } from "../net/api.js";
import { matchOf } from "../tournament/match.js";
import { checksPanel } from "./checks.js";
import { noticeList } from "./dispute-parts.js";
import { PRESET } from "./marks.js";
import { complaintLink } from "./news.js";
import { gameHeader } from "./parts.js";
import { namesIn, resignations, shufflePanel, verdictPanel } from "./verdict.js";

export async function auditScreen(signal, id) {
  const own = kept(id);
  const receipts = own?.receipts ?? [];
  const patient = { signal, seconds: 120 };
  const { audit, refusal } = await askForAudit(id, receipts, patient);
  const { events, checks } = await checkRecord(id, own, patient);
  const { notices, voided } = await fetchNews(id, signal);
  const conclusion = conclude(audit, refusal, events, checks, voided);
  const name = namesIn(events);
  // What the audit says of the players rests on the record, so it is left out when that fails.
  const sound = audit && conclusion.verdict !== "failed";
  const proofSlot = h("div.stack", { hidden: true });
  function offer(proof, key) {
    fill(proofSlot, proofOffer(id, proof, key)).hidden = false;
  }

  return h(
    "div",
    gameHeader(id, "audit", "Audit"),
    (await matchOf(id, events[0]?.data?.tags, signal))?.line(),
    verdictPanel(conclusion, name),
    events.length > 0 && conclusion.verdict !== "failed" && resultCheck(events, signal, offer),
    h(
      "div.columns",
      h(
        "div.stack",
        notices.length > 0 && h("div.panel", noticeList(notices)),
        sound && resignations(audit, events),
        checksPanel({ audit, own: checks, conclusion }),
      ),
      h(
        "div.stack",
        events.length > 0 && complaintLink(id),
        downloads(id, receipts, events.length > 0, proofSlot),
        sound && shufflePanel(audit, name),
      ),
    ),
  );
}

/** A player's receipts are shown whatever the service answers. */
async function askForAudit(id, receipts, options) {
  try {
    return { audit: await post(`/games/${id}/audit`, { receipts }, options) };
  } catch (error) {
    if (!(error instanceof Refusal) || !receipts.length) throw error;
    return { refusal: error };
  }
}

async function checkRecord(id, own, options) {
  try {
    const { events, receipt } = await get(`/games/${id}/record`, options);
    return { events, checks: await verify(id, events, own, options.signal, receipt) };
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    const detail =
      error.code === "game_not_found"
        ? `The service has no record of this game, yet this browser holds ${count(own?.receipts.length ?? 0, "receipt")} for it.`
        : `The record cannot be read. ${error.message}`;
    return { events: [], checks: [{ ok: !isLoss(error), complete: false, detail }] };
  }
}

/** The service's verdict, unless it gave none or this browser knows better. */
function conclude(audit, refusal, events, checks, voided) {
  const preset = Boolean(audit?.preset || events[0]?.data?.hands);
  const faulty = checks.some((check) => !check.ok);
  if (audit && (audit.verdict === "failed" || !faulty)) return { ...audit, preset };
  let sentence = "The service reports no fault, but this browser's own checks found one.";
  if (refusal?.code === "game_not_found") {
    sentence = "The service knows neither this game nor the receipts that this browser kept of it.";
  } else if (refusal) sentence = `The service gave no verdict. ${refusal.message}`;
  if (voided) sentence += " A ruling has made the game void, so it counts for nothing.";
  return {
    ...audit,
    preset,
    voided,
    verdict: faulty ? "failed" : "unchecked",
    headline: preset ? `${PRESET}. ${sentence}` : sentence,
  };
}

function downloads(id, receipts, hasRecord, proofSlot) {
  const [record, receiptFile] = [`war-${id}.json`, `war-${id}-receipts.json`];
  const any = receipts.length > 0;
  return h(
    "section.panel",
    h("h2", hasRecord ? "Check it yourself" : "Keep the evidence"),
    h(
      "p",
      hasRecord
        ? "This page comes from the service too. The verifier is one file that you can keep, and that works with no network: open it, and drop the other files on it."
        : "A receipt is the service's signed word on what had happened in a game. Keep any that you have, and give a copy to whoever runs the service.",
    ),
    h(
      "div.buttons",
      hasRecord &&
        h("a.button", { href: `/v1/games/${id}/record`, download: record }, "Download the record"),
      any && jsonDownload("Download my receipts", receiptFile, receipts),
      h("a.button", { href: "/verifier.html", download: true }, "Download the verifier"),
    ),
    hasRecord && [
      h("p.hint", "Or, in a terminal:"),
      h("code.command", `war verify ${record}`, any && ` --receipt ${receiptFile}`),
    ],
    proofSlot,
  );
}
