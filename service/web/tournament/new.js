// The form that starts a tournament.

import { asPlayer, ownPlayerId, signedIn } from "../game/identity.js";
import { checkSignIn } from "../game/signing-in.js";
import { checkbox, field, oneAtATime, select } from "../lib/controls.js";
import { h } from "../lib/dom.js";
import { report } from "../lib/notices.js";
import { randomHex } from "../lib/random.js";
import { load, remove, save } from "../lib/storage.js";
import { timeLeft } from "../lib/time.js";
import { post, Refusal } from "../net/api.js";
import { checkClosed, isClosed } from "../net/closed.js";
import { nameField } from "../screens/name-fields.js";
import { ruleFields, rulesFrom } from "../screens/new-game.js";
import { enter, playerFields, registerFrom } from "./entry.js";
import { keep } from "./kept.js";
import { openTournament } from "./tournament.js";

const [MINUTE, HOUR, DAY] = [60, 3600, 86_400];
const KINDS = {
  knockout: "Knockout: the loser is out",
  round_robin: "Round robin: all meet, up to 32",
};
const UPGRADING =
  "This service is being upgraded, and cannot run tournaments until its operator has finished " +
  "that. No tournament was created. Single games work as usual.";

/** Where an order is stored while it is unanswered. */
const unanswered = () => `tournament-order:${ownPlayerId()}`;

export async function newTournamentScreen(signal) {
  await Promise.all([checkClosed(signal), checkSignIn(signal)]);
  if (isClosed()) {
    return h(
      "div.panel.narrow",
      h("h1", "This service is closed"),
      h("p", "Tournaments are set up by the site that runs it. To play, open the link that it gave you."),
      h("a.button", { href: "#/" }, "Back to the start"),
    );
  }
  if (!signedIn() || !load(unanswered())) return orderForm();
  return sendOrder().catch((error) => {
    report(error.message);
    return orderForm();
  });
}

function orderForm() {
  const durations = (...all) => all.map((each) => [each, each ? timeLeft(each) : "None"]);
  const forMatch = durations(5 * MINUTE, 15 * MINUTE, HOUR, 6 * HOUR, DAY, 3 * DAY, 7 * DAY);
  const forDisputes = durations(0, 10 * MINUTE, HOUR, DAY, 7 * DAY);
  const form = h(
    "form.panel.narrow",
    { onsubmit: oneAtATime(submit) },
    h("h1", "New tournament"),
    nameField("", { label: "Name of the tournament", name: "title", autocomplete: "off" }),
    field("Kind", select({ name: "kind" }, Object.entries(KINDS))),
    h(
      "div.pair",
      field("Time for a match", select({ name: "match_seconds" }, forMatch, 15 * MINUTE)),
      field("Time for disputes", select({ name: "dispute_seconds" }, forDisputes)),
    ),
    h(
      "p.hint",
      "Whoever has not come to a match in time forfeits it. ",
      "The time for disputes is between the last result and the final places.",
    ),
    ruleFields(),
    checkbox("List it for anyone to enter", { name: "listed" }),
    checkbox("I play too", { name: "plays", checked: true }),
    playerFields(),
    h("button.primary", "Create tournament"),
  );

  async function submit() {
    await registerFrom(form);
    const values = new FormData(form);
    const body = {
      name: values.get("title").trim(),
      kind: values.get("kind"),
      match_seconds: Number(values.get("match_seconds")),
      dispute_seconds: Number(values.get("dispute_seconds")),
      listed: values.has("listed"),
      ...rulesFrom(values),
    };
    // Saved first: the organiser's token is in the reply, and only the same request gets it again.
    save(unanswered(), { key: randomHex(), body, plays: values.has("plays") });
    location.replace(await sendOrder());
  }
  return form;
}

/** Returns the new tournament's address. */
async function sendOrder() {
  const { key, body, plays } = load(unanswered());
  let created;
  try {
    created = await asPlayer((token) => post("/tournaments", body, { token, key }));
  } catch (error) {
    if (error.status !== 500) remove(unanswered());
    throw error.code === "upgrade_unfinished" ? new Refusal({ ...error, detail: UPGRADING }) : error;
  }
  const { id } = created.tournament;
  keep(id, { token: created.token, holder: ownPlayerId() });
  const tournament = await openTournament(id);
  if (plays && !tournament.entrant && tournament.view.status === "open") await enter(tournament);
  remove(unanswered());
  return `#/tournament/${id}`;
}
