import { checkbox, field, oneAtATime, select } from "../lib/controls.js";
import { h } from "../lib/dom.js";
import { playAs } from "../game/identity.js";
import { cancelGame, createGame, join } from "../game/seating.js";
import { identityFields, identityFrom } from "./name-fields.js";
import { go } from "./parts.js";

const MOST_OPPONENTS = 7;

const upTo = (most) => Array.from({ length: most + 1 }, (_, n) => [n, n]);

export function newGameForm() {
  const friends = select(
    { name: "friends", onchange: () => balance(friends, bots) },
    upTo(MOST_OPPONENTS),
    1,
  );
  const bots = select(
    { name: "bots", onchange: () => balance(bots, friends) },
    upTo(MOST_OPPONENTS),
    0,
  );
  const duel = h("button", { name: "duel" }, "Play a bot");
  const botsAlone = () => Math.max(Number(bots.value), 1);
  function nameDuel() {
    const label = botsAlone() > 1 ? `Play ${botsAlone()} bots` : "Play a bot";
    // Safari drops a press whose text is replaced while it lasts.
    if (duel.textContent !== label) duel.textContent = label;
  }
  const form = h(
    "form.panel",
    { onsubmit: oneAtATime(submit), onchange: nameDuel },
    h("h2", "New game"),
    identityFields(),
    h("div.pair", field("Friends", friends), field("Bots", bots)),
    checkbox("List it for anyone to join", { name: "listed" }),
    ruleFields(),
    h("div.buttons", h("button.primary", "Start game"), duel),
  );

  function submit({ submitter }) {
    if (submitter === duel) return start(form, 0, botsAlone());
    return start(form, Number(friends.value), Number(bots.value));
  }
  return form;
}

// The choice that was just made stands, and the other gives way to keep 2 to 8 players.
function balance(chosen, other) {
  const taken = Number(chosen.value);
  other.value = Math.min(Math.max(Number(other.value), taken ? 0 : 1), MOST_OPPONENTS - taken);
}

export function ruleFields() {
  const choice = (label, name, choices) => field(label, select({ name }, Object.entries(choices)));
  const limit = h("input", {
    name: "max_rounds",
    type: "number",
    min: 1,
    max: 10000,
    value: 10000,
    required: true,
  });
  const details = h(
    "details",
    h("summary", "Choose the rules"),
    h(
      "div.stack",
      choice("Who goes to war", "war", {
        tied: "Those tied for highest",
        everyone: "Everyone, on a tie for highest",
        any_match: "Everyone, on any equal ranks",
      }),
      choice("With too few cards for a war", "short_war", {
        lose: "The player is out",
        last_card: "The last card is flipped",
      }),
      h(
        "div.pair",
        field("Cards face down", select({ name: "war_cards" }, upTo(5), 3)),
        choice("Aces", "ace", { high: "High", low: "Low" }),
        field("Most rounds", limit),
        choice("Turn clock", "turn_seconds", {
          0: "None",
          10: "10 seconds",
          30: "30 seconds",
          300: "5 minutes",
          86400: "1 day",
        }),
      ),
      checkbox("Shuffle won cards", { name: "reshuffle", checked: true }),
    ),
  );
  // A browser cannot point at a mistake that is folded away.
  limit.addEventListener("invalid", () => (details.open = true));
  return details;
}

export function rulesFrom(values) {
  return {
    turn_seconds: Number(values.get("turn_seconds")) || null,
    rules: {
      war: values.get("war"),
      short_war: values.get("short_war"),
      war_cards: Number(values.get("war_cards")),
      ace: values.get("ace"),
      max_rounds: Number(values.get("max_rounds")),
      reshuffle: values.has("reshuffle"),
    },
  };
}

async function start(form, friends, bots) {
  const identity = await identityFrom(form);
  if (!identity) return;
  const values = new FormData(form);
  // A name that is taken should be refused before there is a game to clean up.
  if (identity.counted) await playAs(identity.name);
  const id = await createGame({
    seats: [...Array(1 + friends).fill(null), ...Array(bots).fill({ bot: true })],
    listed: values.has("listed"),
    ...rulesFrom(values),
  });
  try {
    await join(id, identity);
  } catch (error) {
    await cancelGame(id);
    throw error;
  }
  go(`game/${id}`);
}
