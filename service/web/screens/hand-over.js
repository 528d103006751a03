// "Continue on another device": the link that carries a seat, and the screen that it opens.

import { kept } from "../game/kept.js";
import { seatRoute, takeOverSeat } from "../game/moving.js";
import { h } from "../lib/dom.js";
import { readGame } from "../lib/typed.js";
import { addressOf } from "./parts.js";
import { foldedSecret, linkToShare } from "./sharing.js";

export function handOver(game) {
  const element = foldedSecret("Continue on another device", () => offer(kept(game.id)));
  const update = () => element.toggleAttribute("hidden", game.seat === null);
  game.onChange(update);
  update();
  return element;
}

function offer(own) {
  const route = seatRoute(own);
  if (!route) {
    const link = h("a", { href: "#/account" }, "Sign in there");
    return h("p", link, ", and this game is under “Your games”.");
  }
  const rematch = own.player ? "" : ", also in a rematch";
  return [
    h("p.hint", `Open this on your other device. Whoever has it can play and resign for you${rematch}.`),
    linkToShare("Link to your seat", addressOf(route)),
  ];
}

/** In place of Resign or Leave, on a device that does not have the seat's secret. */
export function resignElsewhere(verb) {
  return h(
    "p.hint",
    `To ${verb}, use the device on which you took this seat. `,
    "“Continue on another device”, there, lets this one do it too.",
  );
}

export async function seatLinkScreen(signal, link) {
  const game = readGame(link);
  const address = game ? `#/game/${game.id}` : "#/";
  history.replaceState(null, "", address);
  await takeOverSeat(link, signal);
  return address;
}
