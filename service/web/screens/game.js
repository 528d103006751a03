// The live table. Beside it is the lobby, the controls or the result, as the game goes on.

import { fill, h } from "../lib/dom.js";
import { report } from "../lib/notices.js";
import { hasUnsaved } from "../lib/storage.js";
import { statusOf } from "../game/fold.js";
import { Game } from "../game/game.js";
import { ownPlayer, SIGNED_OUT } from "../game/identity.js";
import { kept } from "../game/kept.js";
import { revealAndDeal } from "../game/opening.js";
import { finishJoining } from "../game/seating.js";
import { checkSignIn } from "../game/signing-in.js";
import { Pacer } from "../table/pacer.js";
import { TableView } from "../table/table.js";
import { matchOf } from "../tournament/match.js";
import { matchLobby } from "../tournament/match-lobby.js";
import { commentary } from "./commentary.js";
import { handOver } from "./hand-over.js";
import { leagueLine } from "./leagues.js";
import { lobbyPanel } from "./lobby.js";
import { disputeWarning, gameHeader, rulesList } from "./parts.js";
import { playPanel } from "./play.js";
import { resultPanel } from "./result.js";

// A panel is `{ element, update }`, and `update` is called with the table as it is shown.
const PANELS = { open: lobbyPanel, ready: lobbyPanel, playing: playPanel, ended: resultPanel };
const MATCH_PANELS = { ...PANELS, open: matchLobby, ready: matchLobby };

export async function gameScreen(signal, id) {
  if (kept(id)?.joining) await finishJoining(id).catch((error) => report(error.message));
  // What is offered here depends on whether the service still knows the player.
  await checkSignIn(signal);
  const game = await Game.open(id, signal);
  const { timeline } = game;
  game.match = await matchOf(id, timeline.latest.setup.tags, signal);
  const view = new TableView(timeline);
  const log = commentary(timeline);
  const slot = h("div");
  const { setup } = timeline.latest;
  const about = h("div.panel", rulesList(setup), handOver(game));
  const stage = h("div.stage", view.element, h("div.stack", slot, log.element, about));
  const pacer = new Pacer(view, timeline, signal, (event, table) => {
    log.add(event);
    showPanel(table);
  });
  const fragile = h(
    "p.warning",
    "This browser cannot save your games, so a reload loses your seat.",
  );
  let panel;
  let panelKind;

  function showPanel(table) {
    const kind = (game.match ? MATCH_PANELS : PANELS)[statusOf(table)];
    if (kind !== panelKind) {
      panelKind = kind;
      panel = kind(game, pacer, log);
      fill(slot, panel.element);
      stage.dataset.status = statusOf(table);
    }
    panel.update(table);
    fragile.hidden = !hasUnsaved();
    // When the control that had the focus has gone, a keyboard should not have to start over.
    if (document.activeElement === document.body || document.activeElement.matches("h1")) {
      slot.querySelector("[data-focus]")?.focus({ preventScroll: true });
    }
  }

  game.onChange(() => {
    game.match?.markSeat();
    if (view.seatViewer(game.seat)) pacer.jumpTo(pacer.table.version);
    showPanel(pacer.table);
    pacer.catchUp();
  });
  view.seatViewer(game.seat);
  pacer.jumpTo(timeline.length);
  revealAndDeal(game);
  const warnings = [disputeWarning(game), signedOutWarning(game), fragile];
  return h("div", gameHeader(id, "game", "Table"), game.match?.line(), leagueLine(game), warnings, stage);
}

/** For a player who would have a seat here, if the service still accepted their token. */
function signedOutWarning({ id, seat, timeline }) {
  const { seats, setup } = timeline.latest;
  const players = [...seats.map(({ joined }) => joined?.player), ...(setup.reserved ?? [])];
  if (seat !== null || !ownPlayer()?.refused || !players.includes(ownPlayer().id)) return null;
  return h("p.warning", SIGNED_OUT, " ", h("a", { href: `#/account/${id}` }, "Go to Account"));
}
