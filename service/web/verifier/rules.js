// The rules of War from the deal on: all that follows from a flip or a resignation.

import { strength } from "./cards.js";
import { held } from "./table.js";

const numbers = (seats) => seats.map((seat) => seat.number);
const shown = (seat) => seat.laid.at(-1);

export function deal(table) {
  table.deal();
  startRound(table);
}

export function flip(table, seat, by, seen, why) {
  table.flip(seat, by, seen, why);
  if (!table.toFlip.length) compare(table);
}

export function resign(table, seat, secret) {
  table.eliminate(seat, "resigned", { secret, laid: seat.laid.length });
  const [survivor, rival] = table.contenders;
  if (!table.round) table.end("abandoned");
  else if (!rival && table.laid.length) collect(table, survivor, { rule: "alone" });
  else if (!rival) table.end("last_player", [survivor]);
  else if (!table.toFlip.length) compare(table);
}

function startRound(table) {
  table.round += 1;
  table.depth = 0;
  awaitFlips(table, table.seatsIn);
}

function awaitFlips(table, seats) {
  table.contenders = table.toFlip = seats;
  table.turnAt = table.now;
}

function compare(table) {
  const { contenders, rules } = table;
  const worth = (seat) => strength(shown(seat), rules.ace);
  const highest = greatest(contenders, worth);
  const matched = contenders.filter((seat) =>
    contenders.some((other) => other !== seat && worth(other) === worth(seat)),
  );
  if (highest.length > 1 || (rules.war === "any_match" && matched.length)) {
    const tied = greatest(matched, worth);
    const tie = { seats: numbers(tied), card: shown(tied[0]), highest: highest.length > 1 };
    war(table, rules.war === "tied" ? highest : contenders, { tie, among: contenders.length });
  } else {
    const [winner] = highest;
    const beaten = contenders.filter((seat) => seat !== winner).map(shown);
    collect(table, winner, { rule: "highest", card: shown(winner), beaten });
  }
}

function war(table, fighters, why) {
  const { rules, round } = table;
  table.depth += 1;
  awaitFlips(table, fighters);
  const data = { round, depth: table.depth, fighters: numbers(fighters) };
  table.write("war_declared", data, { why: { ...why, holdings: fighters.map(held) } });

  const needed = rules.short_war === "lose" ? rules.war_cards + 1 : 1;
  const able = fighters.filter((seat) => held(seat) >= needed);
  const richest = greatest(fighters, held);
  const staying = !able.length && richest.length === 1 ? richest : able;
  for (const seat of fighters) {
    if (!staying.includes(seat)) table.eliminate(seat, "short_war", { needed });
  }

  if (staying.length > 1) {
    for (const seat of staying) table.layFaceDown(seat, Math.min(rules.war_cards, held(seat) - 1));
  } else if (staying.length) {
    collect(table, staying[0], { rule: able.length ? "alone" : "richest" });
  } else {
    takeOver(table, richest);
  }
}

function takeOver(table, richestFighters) {
  const others = table.seatsIn.filter(held);
  if (others.length > 1) {
    war(table, others, {});
  } else if (others.length) {
    collect(table, others[0], { rule: "onlooker" });
  } else {
    for (const seat of table.seatsIn) table.eliminate(seat, "no_cards");
    table.end("all_out", richestFighters);
  }
}

function collect(table, winner, why) {
  table.collect(winner, why);
  for (const seat of table.seatsIn) if (!held(seat)) table.eliminate(seat, "no_cards");
  const left = table.seatsIn;
  if (left.length === 1) table.end("last_player", left);
  else if (table.round === table.rules.max_rounds) table.end("round_limit", greatest(left, held));
  else startRound(table);
}

function greatest(seats, measure) {
  const most = Math.max(...seats.map(measure));
  return seats.filter((seat) => measure(seat) === most);
}
