// Any moment of a game. The page folds the events itself, so moving costs no request.

import { linkToCopy } from "../lib/controls.js";
import { fill, h } from "../lib/dom.js";
import { dateText, debounced } from "../lib/time.js";
import { holdingsChart } from "../charts/holdings.js";
import { Game } from "../game/game.js";
import { tell } from "../game/words.js";
import { Pacer } from "../table/pacer.js";
import { TableView } from "../table/table.js";
import { accountPanel } from "./account.js";
import { handsPanel } from "./hands.js";
import { presetWarning } from "./marks.js";
import { newsOf } from "./news.js";
import { addressOf, disputeWarning, gameHeader, rulesList } from "./parts.js";
import { transport } from "./transport.js";

export async function replayScreen(signal, id, version) {
  const game = await Game.open(id, signal);
  return h(
    "div.replay",
    gameHeader(id, "replay", "Replay"),
    presetWarning(game.timeline.latest.setup.hands),
    disputeWarning(game),
    newsOf(id, signal),
    replayStage(game, version),
  );
}

export function replayStage(game, version) {
  const { id, signal, timeline } = game;
  const view = new TableView(timeline.latest.seats.length);
  const pacer = new Pacer(view, timeline, signal, show);
  const controls = transport(pacer);
  const chart = holdingsChart(timeline, controls.seek);
  const account = accountPanel(game);
  const hands = handsPanel(timeline);
  const link = linkToCopy("Link to this moment", "");
  const position = h("p.hint.position");
  const route = () => `replay/${id}/${pacer.table.version}`;
  // Safari refuses more than a few changes of address a second.
  const updateAddress = debounced(300, signal, () => {
    if (location.hash.startsWith(`#/replay/${id}`)) history.replaceState(null, "", `#/${route()}`);
  });

  function show(event, table) {
    const where = `Event ${event.version.toLocaleString("en")} of ${timeline.length.toLocaleString("en")}`;
    fill(position, `${where} · ${dateText(event.time, "medium")}`);
    controls.update(`${where}: ${h("span", tell(event, table)).textContent}`);
    chart.moveCursor(event.version);
    account.update(event.version);
    hands.update(table);
    link.box.value = addressOf(route());
    updateAddress();
  }

  game.onChange(() => {
    // The end makes the hidden cards public, and the events in hand came without them.
    if (timeline.latest.result) location.reload();
    chart.draw();
    show(timeline.event(pacer.table.version), pacer.table);
  });
  view.seatViewer(game.seat);
  controls.seek(Number(version ?? timeline.holdings[0]?.version ?? 1));
  return h(
    "div.stage",
    h(
      "div.stack",
      view.element,
      h(
        "section.panel.scrubber",
        h("h2.unseen", "Cards held over time"),
        controls.element,
        chart.element,
        position,
      ),
    ),
    h(
      "div.stack",
      account.element,
      hands.element,
      h("div.panel", link.element, rulesList(timeline.latest.setup)),
    ),
  );
}
