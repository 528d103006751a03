// One game for support: its disputes, and a form for a complaint that came by another way.

import { isLoss } from "../game/disputes.js";
import { MOST_SEATS } from "../game/names.js";
import { field, oneAtATime, select } from "../lib/controls.js";
import { h } from "../lib/dom.js";
import { randomHex } from "../lib/random.js";
import { Refusal } from "../net/api.js";
import { roundField, textField } from "../screens/dispute-parts.js";
import { presetWarning, voidWarning } from "../screens/marks.js";
import { go } from "../screens/parts.js";
import { parseDocument, receiptsIn } from "../verifier/input.js";
import { BadInput, textOf } from "../verifier/text.js";
import { supportHeader } from "./frame.js";
import { playersOf, publicView, seatName, stageOf } from "./summary.js";
import { disputeRow } from "./queue.js";
import { draftOf, saveDraft, staffGet, staffPost } from "./session.js";

export async function supportGameScreen(signal, id) {
  const disputes = await disputesOf(id, signal);
  const game = await publicView(id, signal);
  const rows = disputes.map((dispute) => disputeRow(dispute, game));
  return h(
    "div.narrow",
    supportHeader("Game"),
    h(
      "div.stack",
      presetWarning(game?.preset),
      voidWarning(game?.voided),
      h(
        "section.panel",
        h("h2", game ? playersOf(game) : "The service cannot show this game"),
        !game &&
          h("p", "Check its id. If the game is lost, a dispute needs the player's receipts."),
        game && [
          h("p", stageOf(game)),
          h(
            "div.buttons",
            h("a.button", { href: `#/replay/${id}` }, "Replay"),
            h("a.button", { href: `#/audit/${id}` }, "Audit"),
          ),
        ],
      ),
      h(
        "section.panel",
        h("h2", "Its disputes"),
        rows.length ? h("ul.games", rows) : h("p.hint", "Nobody has disputed this game."),
      ),
      openingForm(id, game, signal),
    ),
  );
}

/** A game that the service has lost can still be disputed, with a receipt to show that it existed. */
async function disputesOf(id, signal) {
  try {
    return (await staffGet(`/games/${id}/disputes`, { signal })).disputes;
  } catch (error) {
    if (!isLoss(error)) throw error;
    return [];
  }
}

function openingForm(id, game, signal) {
  const seats = game
    ? game.seats.filter(({ kind }) => kind).map(({ seat }) => seat)
    : [...Array(MOST_SEATS).keys()];
  const draft = draftOf(id);
  const choices = seats.map((number) => [number, seatName(game, number)]);
  const seat = select({ required: true }, [["", "Choose…"], ...choices], draft?.seat);
  const claim = textField("What they say went wrong", draft?.claim ?? "");
  const round = roundField(draft?.round);
  const file = h("input", { type: "file" });
  const typed = () => ({
    seat: seat.value ? Number(seat.value) : undefined,
    claim: claim.box.value.trim(),
    round: round.read(),
  });

  async function open() {
    const body = { ...typed(), receipts: await receiptsFrom(file.files[0]) };
    const { dispute } = await staffPost(`/games/${id}/disputes`, body, {
      key: randomHex(),
      signal,
    });
    saveDraft(id, undefined);
    go(`support/dispute/${dispute.id}`);
  }

  return h(
    "form.panel",
    { onsubmit: oneAtATime(open), oninput: () => saveDraft(id, typed()) },
    h("h2", "Open a dispute for a player"),
    field("The player", seat),
    claim.element,
    round.element,
    field("Their file of receipts, if they sent one", file),
    h("button.primary", "Open the dispute"),
  );
}

/** Takes whatever the verifier and `war verify` take. */
async function receiptsFrom(file) {
  if (!file) return [];
  try {
    return receiptsIn(parseDocument(await textOf(file)));
  } catch (error) {
    if (!(error instanceof BadInput)) throw error;
    throw new Refusal({ detail: `${file.name} cannot be read: ${error.message}.` });
  }
}
