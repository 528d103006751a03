// Any moment of a game. The page folds the events itself, so moving costs no request.

import { linkToCopy } from "../lib/controls.js";
import { fill, h } from "../lib/dom.js";
import { dateText, sleep } from "../lib/time.js";
import { holdingsChart } from "../charts/holdings.js";
import { bookmarkOf, setBookmark } from "../game/bookmark.js";
import { Game } from "../game/game.js";
import { tell } from "../game/telling.js";
import { Pacer } from "../table/pacer.js";
import { TableView } from "../table/table.js";
import { matchOf } from "../tournament/match.js";
import { accountPanel } from "./account.js";
import { handsPanel } from "./hands.js";
import { leagueLine } from "./leagues.js";
import { presetWarning } from "./marks.js";
import { newsOf } from "./news.js";
import { addressOf, disputeWarning, gameHeader, rulesList } from "./parts.js";
import { transport } from "./transport.js";

/** A moment is `{ round }`, `{ version }`, or `{ live: true }` for whatever is newest. */
function routeTo(id, { round, version, live }) {
  if (live) return `replay/${id}`;
  return `replay/${id}/${round === undefined ? version : `round/${round}`}`;
}

export async function replayScreen(signal, id, version, round) {
  const game = await Game.open(id, signal);
  const linked = round ? { round: Number(round) } : version && { version: Number(version) };
  const { latest, holdings } = game.timeline;
  const usual = latest.result ? { version: holdings[0].version } : { live: true };
  return h(
    "div.replay",
    gameHeader(id, "replay", "Replay"),
    (await matchOf(id, latest.setup.tags, signal))?.line(),
    leagueLine(game),
    linked?.version > game.timeline.length &&
      h("p.warning", `This game has no event ${linked.version}, so this is its newest. Check the link.`),
    presetWarning(latest.setup.hands),
    disputeWarning(game),
    newsOf(id, signal),
    replayStage(game, linked ?? bookmarkOf(id) ?? usual, keepPlace(id, signal)),
  );
}

/** Returns a function that notes a moment in the bookmark and the address. */
function keepPlace(id, signal) {
  let wanted;
  let written;
  let resting = false;
  return async (moment) => {
    setBookmark(id, moment);
    wanted = `#/${routeTo(id, moment)}`;
    if (resting) return;
    resting = true;
    // A link that has just been followed is in the address before this screen hears of it.
    while (wanted !== written && (written ?? location.hash) === location.hash) {
      signal.throwIfAborted();
      history.replaceState(null, "", (written = wanted));
      // Safari refuses more than a few changes of address a second.
      await sleep(350, signal);
    }
    resting = false;
  };
}

/** Opens at the moment `start`, and calls `onMove` with each moment that it goes to. */
export function replayStage(game, start, onMove = () => {}) {
  const { id, signal, timeline } = game;
  const view = new TableView(timeline, { isReplay: true });
  const pacer = new Pacer(view, timeline, signal, show);
  const controls = transport(game, pacer, onMove);
  const chart = holdingsChart(timeline, controls.seek);
  const account = accountPanel(game);
  const hands = handsPanel(timeline);
  const roundLink = linkToCopy("Link to this round", "");
  const momentLink = linkToCopy("Link to this moment", "");
  const position = h("p.hint.position");

  function show({ version, time }, table) {
    const where = `Event ${version.toLocaleString("en")} of ${timeline.length.toLocaleString("en")}`;
    fill(position, `${where} · ${dateText(time, "medium")}`);
    controls.update(`${where}: ${h("span", tell(timeline, version)).textContent}`);
    chart.moveCursor(version);
    account.update(version);
    hands.update(table);
    roundLink.change(addressOf(routeTo(id, { round: timeline.roundOf(version) })));
    momentLink.change(addressOf(routeTo(id, { version })));
  }

  /** The end makes the hidden cards public, and the events in hand came without them. */
  async function learnHiddenCards() {
    await game.until(() => timeline.latest.result);
    timeline.replaceWith((await Game.open(id, signal)).timeline);
    pacer.jumpTo(pacer.table.version);
  }

  game.onChange(() => {
    chart.draw();
    show(timeline.event(pacer.table.version), pacer.table);
  });
  view.seatViewer(game.seat);
  if (start.round === undefined) controls.seek(start.version ?? timeline.length);
  else controls.goToRound(start.round);
  if (!timeline.event(1).hidden) learnHiddenCards();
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
      h("div.panel", roundLink.element, momentLink.element, rulesList(timeline.latest.setup)),
    ),
  );
}
