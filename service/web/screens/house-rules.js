// In a few words each: a game's clock, and where its rules are not the usual ones.

import { MOST_ROUNDS } from "../game/telling.js";
import { count } from "../game/words.js";
import { timeLeft } from "../lib/time.js";

const WARS = { everyone: "Everyone goes to war", any_match: "War on any equal ranks" };

export function houseRules({ rules, turn_seconds }) {
  return [
    turn_seconds ? `Clock: ${timeLeft(turn_seconds)} a turn` : "No clock",
    WARS[rules.war],
    rules.war_cards !== 3 && `${count(rules.war_cards, "card")} face down`,
    rules.short_war === "last_card" && "The last card fights a war",
    rules.ace === "low" && "Aces low",
    !rules.reshuffle && "Won cards are not shuffled",
    rules.max_rounds < MOST_ROUNDS && `At most ${count(rules.max_rounds, "round")}`,
  ].filter(Boolean);
}
