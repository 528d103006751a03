// The organiser's controls, and the link that carries them to another device.

import { signedIn } from "../game/identity.js";
import { count } from "../game/words.js";
import { confirmed, field, oneAtATime, select } from "../lib/controls.js";
import { h, refill } from "../lib/dom.js";
import { hasUnsaved } from "../lib/storage.js";
import { unwrappedText } from "../lib/typed.js";
import { get, Refusal } from "../net/api.js";
import { addressOf } from "../screens/parts.js";
import { foldedSecret, linkToShare } from "../screens/sharing.js";
import { keep, organiserToken } from "./kept.js";
import { ID, isOver } from "./tournament.js";
import { playerName } from "./words.js";

const FEWEST_PLAYERS = 2;
const TOKEN_DIGITS = 40;
const HAND_OVER = "Organise on another device";

export function organiserPanel(tournament, signal) {
  const holds = Boolean(organiserToken(tournament.id));
  if (!holds && tournament.setup.organiser !== signedIn()?.id) return null;
  const elsewhere = h(
    "p",
    "The controls are in the browser in which you created this tournament. ",
    `“${HAND_OVER}”, there, brings them here too.`,
  );
  const content = holds ? controls(tournament, signal) : elsewhere;
  const panel = h("section.panel", h("h2", "You are the organiser"), content);
  tournament.show(() => panel.toggleAttribute("hidden", isOver(tournament.view)), signal);
  return panel;
}

function controls(tournament, signal) {
  const next = h("div.stack.parts");
  tournament.show(() => refill(next, nextStep(tournament)), signal);
  const cancel = actionButton(tournament, "cancel", "Cancel tournament", [
    "Cancel this tournament? It ends for everyone with no places, and cannot be taken up again.",
    "Yes, cancel it",
  ]);
  cancel.classList.add("quiet");
  const fragile = "This browser cannot save the controls, so a reload loses them. Keep this link:";
  return [
    next,
    withdrawal(tournament, signal),
    hasUnsaved() && h("p.warning", fragile),
    foldedSecret(HAND_OVER, () => handOver(tournament)),
    cancel,
  ];
}

function nextStep(tournament) {
  const { status, players } = tournament.view;
  if (status === "closing") {
    return actionButton(tournament, "close", "End it now", [
      "End the tournament now? The places become final, whatever is ruled on a dispute later.",
      "Yes, end it",
    ]);
  }
  if (status !== "open") return null;
  if (players.length < FEWEST_PLAYERS) {
    return h("p", `You can start once ${FEWEST_PLAYERS} players have entered.`);
  }
  const start = actionButton(tournament, "start", `Start with ${count(players.length, "player")}`, [
    "Make the draw and open the first matches? Nobody can enter after that.",
    "Yes, start",
  ]);
  start.classList.add("primary");
  return start;
}

/** A button that sends an action once it is confirmed. */
function actionButton(tournament, type, label, [question, yes]) {
  async function act() {
    if (await confirmed(question, yes)) await tournament.actAsOrganiser({ type });
  }
  return h("button", { onclick: oneAtATime(act), "data-key": type }, label);
}

/** After the draw, only somebody with a match ahead has anything to be withdrawn from. */
export const canWithdraw = (tournament, { id, withdrawn }) =>
  tournament.view.status === "open" || (!withdrawn && tournament.ahead(id).length > 0);

function withdrawal(tournament, signal) {
  const choice = select({ required: true }, []);
  const row = h("div.inline", field("Player", choice), h("button", "Withdraw"));
  const form = h("form", { onsubmit: oneAtATime(submit) }, row);
  const details = h("details", h("summary", "Withdraw a player"), form);

  function draw() {
    const players = tournament.view.players.filter((each) => canWithdraw(tournament, each));
    const option = ({ id }) => h("option", { value: id }, playerName(tournament, id).textContent);
    const chosen = choice.value;
    refill(choice, h("option", { value: "" }, "Choose…"), players.map(option));
    choice.value = players.some(({ id }) => id === chosen) ? chosen : "";
    details.hidden = !players.length;
  }

  async function submit() {
    const player = choice.value;
    const effect =
      tournament.view.status === "open"
        ? "They can enter again until you start."
        : "They forfeit every match that has not been dealt, and cannot come back.";
    if (await confirmed(["Withdraw ", playerName(tournament, player), `? ${effect}`], "Yes, withdraw")) {
      await tournament.actAsOrganiser({ type: "withdraw", player });
    }
  }
  tournament.show(draw, signal);
  return details;
}

function handOver({ id }) {
  const digits = organiserToken(id).slice(-TOKEN_DIGITS);
  return [
    h("p.hint", "Whoever has this link can start, end and cancel the tournament, and withdraw players."),
    linkToShare("Organiser's link", addressOf(`organiser/${id}/${digits}`)),
  ];
}

/** The link leaves the address bar, and the tab's history, before anything is asked. */
export async function organiserLinkScreen(signal, link) {
  const pattern = new RegExp(`^organiser/(${ID})(?:/([\\da-f]{${TOKEN_DIGITS}}))?`);
  const [, id, digits] = unwrappedText(link).match(pattern) ?? [];
  const address = id ? `#/tournament/${id}` : "#/";
  history.replaceState(null, "", address);
  if (!digits) throw new Refusal({ detail: "This organiser's link is not whole." });
  const token = `war_${id}_${digits}`;
  try {
    await get(`/tournaments/${id}`, { token, signal });
  } catch (error) {
    if (error.code !== "unknown_token") throw error;
    throw new Refusal({ detail: "This is not the organiser's link. It may have been altered." });
  }
  keep(id, { token, holder: null });
  return address;
}
