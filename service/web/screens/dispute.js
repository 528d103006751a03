// Where a player says that something is wrong, and reads the ruling.

import { fetchNews, finishSending, followNews, isOpen, sendDispute } from "../game/disputes.js";
import { keep, kept } from "../game/kept.js";
import { count } from "../game/words.js";
import { oneAtATime } from "../lib/controls.js";
import { fill, h } from "../lib/dom.js";
import { report } from "../lib/notices.js";
import { dateText } from "../lib/time.js";
import { Refusal } from "../net/api.js";
import {
  headingOf,
  noticeList,
  roundField,
  rulingList,
  subjectOf,
  textField,
  written,
} from "./dispute-parts.js";
import { lostNotice } from "./lost.js";
import { voidWarning } from "./marks.js";
import { gameHeader } from "./parts.js";

const NO_SEAT = "Only a player can dispute a game. Sign in, or use a browser that has your seat.";
const ALREADY_OPEN = "You have a dispute open already, so this one was not sent. Its text is kept.";

export async function disputeScreen(signal, id, round) {
  if (!kept(id)?.token) throw new Refusal({ detail: NO_SEAT });
  if (kept(id).sending) await finishSending(id).catch((error) => report(error.message));
  let linkedRound = round && Number(round);
  const notices = h("div.stack.news");
  const list = h("div.stack.news", { "aria-live": "polite" });
  const slot = h("div.news");
  let shown;

  function show(news) {
    if (shown === JSON.stringify(news)) return;
    shown = JSON.stringify(news);
    const { disputes, voided, lost, gone } = news;
    fill(notices, voidWarning(voided), noticeList(news.notices), lost && lostNotice(id));
    fill(
      list,
      [...disputes].reverse().map((dispute) => card(dispute, gone, voided)),
    );
    if (gone || disputes.some(isOpen)) fill(slot);
    else if (!slot.firstChild) fill(slot, claimForm(id, linkedRound, disputes.length > 0, afterSending));
  }

  async function afterSending() {
    linkedRound = undefined;
    show(await fetchNews(id, signal));
    list.querySelector("h2")?.focus();
  }

  show(await fetchNews(id, signal));
  followNews(id, signal, show);
  return h("div.narrow", gameHeader(id, "dispute", "Dispute"), h("div.stack", notices, list, slot));
}

function card(dispute, gone, voided) {
  return h(
    "section.panel",
    h("h2", { tabindex: -1 }, headingOf(dispute)),
    h("small", `${subjectOf(dispute)} · sent ${dateText(dispute.opened_at)}`),
    written(dispute.claim),
    isOpen(dispute) &&
      !gone &&
      h(
        "p.hint",
        "Support has your dispute. You can close this page: the ruling will show here, and under “Your games”.",
      ),
    rulingList(dispute.rulings, () => "Support", voided),
  );
}

function claimForm(id, linkedRound, again, afterSending) {
  const { draft, receipts } = kept(id);
  const claim = textField("What went wrong?", draft?.claim ?? "");
  // A round belongs to the text that was begun about it, and to no later complaint.
  const round = roundField(linkedRound ?? (draft?.claim?.trim() ? draft.round : undefined));

  function saveDraft() {
    // Another tab may have forgotten the game.
    if (!kept(id)?.token) return false;
    keep(id, { draft: { claim: claim.box.value, round: round.read() } });
    // From here on the draft holds the round, so that a reload does not undo a change to it.
    if (location.hash !== `#/dispute/${id}`) history.replaceState(null, "", `#/dispute/${id}`);
    return true;
  }

  async function send() {
    if (!saveDraft()) throw new Refusal({ detail: NO_SEAT });
    try {
      await sendDispute(id, { claim: claim.box.value.trim(), round: round.read() });
    } catch (error) {
      if (error.code === "dispute_open") report(ALREADY_OPEN);
      else if (error.status !== 401 && error.code !== "game_not_found") throw error;
      else report("The service no longer knows your seat, so the dispute was not sent.");
    }
    await afterSending();
  }

  return h(
    "form.panel",
    { onsubmit: oneAtATime(send), oninput: saveDraft },
    h("h2", again ? "Is something still wrong?" : "Something is wrong"),
    claim.element,
    round.element,
    h(
      "p.hint",
      `This goes to support with the ${count(receipts.length, "receipt")} that this browser kept, ` +
        "which show what the service told you as you played. Other players do not see it.",
    ),
    h("button.primary", "Send to support"),
  );
}
