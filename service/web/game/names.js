// What each seat is called on the page. The API counts seats from 0, and people from 1.

import { h } from "../lib/dom.js";

export const MOST_SEATS = 8;

// Pairs of a character and the letter that it is mistaken for, in either case.
const LOOK_ALIKES = new Map(
  [
    "аa вb еe кk мm нh оo рp сc тt уy хx ѕs іi јj һh ԁd ԛq ԝw",
    "αa βb εe ζz ηh ιi κk μm νn οo ρp τt υy χx ıi li 1i 0o",
    "\u064a\u06cc \u0643\u06a9",
  ]
    .flatMap((line) => line.split(" "))
    .map((pair) => [...pair]),
);

export const seatInWords = (number) => `Seat ${number + 1}`;

/** Equal for names that a reader could take for each other. Empty if nothing of it can be seen. */
export function appearanceOf(name) {
  const visible = name
    .replace(/[‘’ʼʻ`´′]/g, "'")
    .normalize("NFKD")
    .toLowerCase()
    .replace(/\p{Default_Ignorable_Code_Point}|\u0307/gu, "")
    .replace(/[\s\u2800]+/g, " ");
  return Array.from(visible.trim(), (c) => LOOK_ALIKES.get(c) ?? c).join("");
}

/**
 * Takes every seat's `{ name, kind }`, and gives each `{ name, called, apart, registered }`.
 * `name` is for a sentence, and no two are alike: it is `called`, and then `apart` if that is needed
 * to tell two seats apart. An open seat's is null.
 */
export function labelSeats(seats) {
  const bots = seats.filter(({ kind }) => kind === "bot");
  const labels = seats.map((seat, number) => {
    const bot = bots.length > 1 ? `Bot ${bots.indexOf(seat) + 1}` : "Bot";
    const called = seat.kind === "bot" ? bot : (seat.name ?? seatInWords(number));
    const name = seat.kind ? called : null;
    return { name, called, apart: "", registered: seat.kind === "player" };
  });
  const taken = labels.filter(({ name }) => name !== null);
  const hasTwin = (label) =>
    taken.some((other) => other !== label && appearanceOf(other.name) === appearanceOf(label.name));
  // Again, since somebody may have chosen the name "Sam (seat 1)".
  for (let pass = 0; pass < taken.length; pass++) {
    for (const label of taken.filter(hasTwin)) {
      label.apart = `(seat ${labels.indexOf(label) + 1})`;
      label.name = `${label.called} ${label.apart}`;
    }
  }
  return labels;
}

/**
 * Maps each registered player's id to `{ called, apart }`. An app's users may share a name, and
 * those who do are told apart by the start of their ids.
 */
export function labelPlayers(players) {
  const byId = new Map(players.map(({ id, name }) => [id, name ?? "An erased player"]));
  const namesakes = new Map();
  for (const [id, name] of byId) {
    const look = appearanceOf(name);
    namesakes.set(look, (namesakes.get(look) ?? new Set()).add(id));
  }
  const label = ([id, called]) => {
    const isShared = namesakes.get(appearanceOf(called)).size > 1;
    return [id, { called, apart: isShared ? playerTag(id) : "" }];
  };
  return new Map([...byId].map(label));
}

export const playerTag = (id) => `#${id.slice(0, 5)}`;

/** Seats' labels from a game's events, which may be damaged. */
export function labelsIn(events) {
  const joins = events.filter((event) => event.type === "player_joined");
  const seats = Array.from({ length: MOST_SEATS }, (_, number) => {
    const joined = joins.find(({ data }) => data?.seat === number);
    return { name: joined?.personal?.name, kind: joined?.data.kind };
  });
  return labelSeats(seats);
}

/** The mark is drawn by the style sheet, outside the name, so no character of a name looks like it. */
const registeredMark = () =>
  h("span.registered", { role: "img", "aria-label": "registered", title: "Registered player" });

/** A seat's name where it stands alone. If room is short, only what the player typed is cut. */
export function titleOf({ called, apart, registered }) {
  return h(
    "span.seat-title",
    registered && registeredMark(),
    h("bdi", called),
    apart ? h("span.apart", ` ${apart}`) : null,
  );
}
