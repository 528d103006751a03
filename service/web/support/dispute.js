// One dispute for support: the claim, the replay at its round, the audit and the rulings.

import { isLoss, outcomeOf } from "../game/disputes.js";
import { Game } from "../game/game.js";
import { count, nameOf } from "../game/words.js";
import { fill, h } from "../lib/dom.js";
import { dateText } from "../lib/time.js";
import { Refusal } from "../net/api.js";
import { checksPanel } from "../screens/checks.js";
import { headingOf, rulingList, subjectOf, written } from "../screens/dispute-parts.js";
import { replayStage } from "../screens/replay.js";
import { namesIn, resignations, shufflePanel, verdictPanel } from "../screens/verdict.js";
import { supportHeader } from "./frame.js";
import { rulingForm } from "./ruling.js";
import { staffGet } from "./session.js";

const LOST = "The service has lost this game, or cannot read it.";
const NO_AUDIT = { verdict: "unchecked", headline: "The service cannot audit this game." };

export async function supportDisputeScreen(signal, id) {
  async function read() {
    const { dispute } = await staffGet(`/disputes/${id}`, { signal });
    const { disputes } = await staffGet(`/games/${dispute.game}/disputes`, { signal });
    return { dispute: { ...dispute, ...disputes.find((each) => each.id === id) }, disputes };
  }
  const first = await read();
  const { game, refusal } = await openGame(first.dispute.game, signal);
  const events = game?.timeline.events ?? [];
  const name = namesIn(events);
  const running = () => Boolean(game) && !game.timeline.latest.result;
  const [verdict, claims, bottom] = [h("div"), h("div.stack"), h("div.columns")];
  const form = rulingForm(first.dispute, refresh, signal);

  function show({ dispute, disputes }) {
    const { audit } = dispute;
    const voided = disputes.some((each) => outcomeOf(each) === "void");
    fill(verdict, verdictPanel({ ...(audit ?? NO_AUDIT), voided }, name));
    fill(claims, claimPanel(dispute, name, voided), otherDisputes(disputes, id, name, voided));
    form.update(disputes, running());
    fill(
      bottom,
      audit && [
        checksPanel({ audit }),
        audit.verdict !== "failed" &&
          h("div.stack", resignations(audit, events), shufflePanel(audit, name)),
      ],
    );
  }

  async function refresh() {
    show(await read());
    claims.querySelector("[data-focus]").focus();
  }

  show(first);
  // The end brings a full audit, and lets the game be ruled void.
  if (running()) game.until(() => !running()).then(async () => show(await read()));
  const { round } = first.dispute;
  const moment = round === null ? { version: events.length } : { round };
  return h(
    "div",
    supportHeader("Dispute"),
    h(
      "div.stack",
      h("div", verdict, h("div.columns", claims, form.element)),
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

function claimPanel(dispute, name, voided) {
  return h(
    "section.panel",
    h("h2", { tabindex: -1, "data-focus": true }, headingOf(dispute)),
    claimAndRulings(dispute, name, voided),
    h("a", { href: `#/support/game/${dispute.game}` }, "All disputes of this game"),
  );
}

/** A game is void while any dispute's ruling says so. So nobody should rule without the others. */
function otherDisputes(disputes, id, name, voided) {
  const panel = (dispute) =>
    h(
      "section.panel",
      h("h2", "Another dispute of this game"),
      claimAndRulings(dispute, name, voided),
      h("a", { href: `#/support/dispute/${dispute.id}` }, `${headingOf(dispute)}: open it`),
    );
  return disputes.filter((each) => each.id !== id).map(panel);
}

function claimAndRulings(dispute, name, voided) {
  const { seat, claim, audit, rulings } = dispute;
  const facts = [subjectOf(dispute), dateText(dispute.opened_at)];
  if (audit) facts.push(count(audit.receipts.length, "receipt"));
  return [
    h("small", "From ", nameOf(name(seat)), ` · ${facts.join(" · ")}`),
    written(claim),
    rulingList(rulings, ({ role, id }) => `By the ${role} token ${id}`, voided),
  ];
}
