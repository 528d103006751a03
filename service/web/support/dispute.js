// One dispute for support: the claim, the replay at its round, the audit and the rulings.

import { isLoss } from "../game/disputes.js";
import { Game } from "../game/game.js";
import { count, nameOf } from "../game/words.js";
import { fill, h } from "../lib/dom.js";
import { dateText } from "../lib/time.js";
import { Refusal } from "../net/api.js";
import { headingOf, rulingList, subjectOf, written } from "../screens/dispute-parts.js";
import { replayStage } from "../screens/replay.js";
import {
  namesIn,
  resignations,
  serviceChecks,
  shufflePanel,
  verdictPanel,
} from "../screens/verdict.js";
import { supportHeader } from "./frame.js";
import { rulingForm } from "./ruling.js";
import { staffGet } from "./session.js";

const LOST = "The service has lost this game, or cannot read it.";
const NO_AUDIT = { verdict: "unchecked", headline: "The service cannot audit this game." };

export async function supportDisputeScreen(signal, id) {
  const read = async () => (await staffGet(`/disputes/${id}`, { signal })).dispute;
  const first = await read();
  const { game, refusal } = await openGame(first.game, signal);
  const events = game?.timeline.events ?? [];
  const name = namesIn(events);
  const running = () => Boolean(game) && !game.timeline.latest.result;
  const top = h("div");
  const bottom = h("div.columns");

  function show(dispute) {
    const { audit } = dispute;
    fill(
      top,
      verdictPanel(audit ?? NO_AUDIT, name),
      h("div.columns", claimPanel(dispute, name), rulingForm(dispute, running(), refresh, signal)),
    );
    fill(
      bottom,
      audit && [
        serviceChecks(audit),
        audit.verdict !== "failed" &&
          h("div.stack", resignations(audit, events), shufflePanel(audit, name)),
      ],
    );
  }

  async function refresh() {
    show(await read());
    top.querySelector("[data-focus]").focus();
  }

  show(first);
  // The end brings a full audit, and lets the game be ruled void.
  if (running()) game.until(() => !running()).then(async () => show(await read()));
  const moment = first.round === null ? { version: events.length } : { round: first.round };
  return h(
    "div",
    supportHeader("Dispute"),
    h(
      "div.stack",
      top,
      game
        ? h("div.replay", replayStage(game, moment))
        : h("p.warning", "There is no replay. ", isLoss(refusal) ? LOST : refusal.message),
      bottom,
    ),
  );
}

async function openGame(id, signal) {
  try {
    return { game: await Game.open(id, signal) };
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return { refusal: error };
  }
}

function claimPanel(dispute, name) {
  const { game, seat, claim, audit, rulings } = dispute;
  const facts = [subjectOf(dispute), dateText(dispute.opened_at)];
  if (audit) facts.push(count(audit.receipts.length, "receipt"));
  return h(
    "section.panel",
    h("h2", { tabindex: -1, "data-focus": true }, headingOf(dispute)),
    h("small", "From ", nameOf(name(seat)), ` · ${facts.join(" · ")}`),
    written(claim),
    rulingList(rulings, ({ role, id }) => `By the ${role} token ${id}`, audit?.voided),
    h("a", { href: `#/support/game/${game}` }, "All disputes of this game"),
  );
}
