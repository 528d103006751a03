// A deal needs each player's page. So the page attends to every table at which its player waits,
// whichever screen it shows.

import { rest } from "../lib/time.js";
import { lastNews } from "./disputes.js";
import { statusOf } from "./fold.js";
import { Game } from "./game.js";
import { kept, keptGames } from "./kept.js";
import { resumedSeats } from "./moving.js";
import { revealAndDeal } from "./opening.js";
import { finishJoining } from "./seating.js";
import { isBeforeDeal, refreshSummary } from "./summary.js";

// With several tables, each is asked about less often.
const PAUSE_PER_TABLE = 1500;
const LONGEST_PAUSE = 20_000;

/** Calls `tell` with a kept game once it is dealt or closed. The `shown` game's screen sees to it. */
export function attendTables(shown, tell, signal) {
  const attended = new Set();
  const waits = ({ id, token, joining, summary }) =>
    id !== shown && (token || joining) && isBeforeDeal(summary) && !lastNews(id).lost;
  const pause = () => rest(Math.min(PAUSE_PER_TABLE * (attended.size || 1), LONGEST_PAUSE), signal);

  async function attend(id) {
    if (kept(id).joining) await finishJoining(id);
    let game = await refreshSummary(id, signal);
    // What ended while no page was open is no news, and is in the list of games.
    if (game?.status === "ended") return;
    while (!game || game.status === "open") {
      await pause();
      if (!kept(id) || lastNews(id).lost) return;
      game = await refreshSummary(id, signal);
    }
    if (game.status === "ready") await seeToDeal(id, signal);
    if (kept(id)) tell(kept(id));
  }

  function look() {
    for (const { id } of keptGames().filter(waits)) {
      if (attended.has(id)) continue;
      attended.add(id);
      attend(id).then(() => attended.delete(id));
    }
  }

  look();
  resumedSeats.addEventListener("change", look, { signal });
  // A seat may have been taken in another tab, which was then closed.
  addEventListener("focus", look, { signal });
}

async function seeToDeal(id, signal) {
  const done = new AbortController();
  signal.addEventListener("abort", () => done.abort(), { signal: done.signal });
  try {
    const game = await Game.open(id, done.signal);
    await revealAndDeal(game);
    await game.until(() => statusOf(game.timeline.latest) !== "ready");
  } finally {
    done.abort();
  }
}
