import { rankPanel } from "../charts/ranks.js";
import { dataTable, field, oneAtATime } from "../lib/controls.js";
import { fill, h } from "../lib/dom.js";
import { clearProblem } from "../lib/notices.js";
import { debounced } from "../lib/time.js";
import { percentDecoded } from "../lib/typed.js";
import { ownPlayerId } from "../game/identity.js";
import { labelPlayers } from "../game/names.js";
import { OwnGames } from "../game/own-games.js";
import { count, nameOf } from "../game/words.js";
import { tableCheck } from "../log/table.js";
import { get } from "../net/api.js";
import { isClosed } from "../net/closed.js";
import { firstRows } from "../net/pages.js";
import { ownLeagues } from "./leagues.js";
import { addressWith, timeControls, viewIn } from "./standings-time.js";

const PAGE = 50;
const HEADINGS = ["Player", "Won", "Lost", "Drawn", "Wars won"];
const HOW_TO_ENTER =
  " Tick “Count my games in the standings” when you sit down, and finish a game.";

export async function standingsScreen(signal, encodedLeague, query) {
  const league = encodedLeague && (percentDecoded(encodedLeague) ?? encodedLeague);
  const scope = league ? { league } : {};
  const view = viewIn(query);
  const time = timeControls(move, Boolean(view.at));
  const box = h("input", { type: "search", dir: "auto", oninput: debounced(300, signal, find) });
  const results = h("div");
  const note = h("p.hint", { role: "status" });
  const more = h("button", { onclick: oneAtATime(() => load(wanted + PAGE)) }, "Show more");
  const check = league && tableCheck(league, view, redraw, signal);
  let wanted;
  let search = "";
  let newest;
  let chart;

  async function load(size) {
    const then = { ...scope, ...(view.at && { at: view.at }) };
    const asked = Promise.all([playersFound(then, search, size, signal), ownRow(then, signal)]);
    newest = asked;
    const [{ rows, hasMore }, own] = await asked;
    if (asked !== newest) return;
    wanted = size;
    results.classList.remove("outdated");
    more.hidden = !hasMore;
    const isPinned = own && !search && !rows.some(({ id }) => id === own.id);
    const shown = isPinned ? [...rows, own] : rows;
    fill(results, shown.length > 0 && table(shown, view.at));
    fill(note, search ? searchNote(rows, hasMore, league) : !rows.length && emptyNote(league, view.at));
  }

  // The screen stays, with its search and its focus. Going back in the history draws it anew.
  async function move(at) {
    if (at !== view.at) history.pushState(null, "", addressWith({ ...view, at }));
    view.at = at;
    check?.reset();
    clearProblem();
    showTime();
    // Another time's rows must not stand under this time.
    results.classList.add("outdated");
    try {
      await load(wanted);
    } catch (error) {
      if (at === view.at) for (const part of [results, note]) fill(part);
      throw error;
    }
  }

  async function redraw() {
    search = box.value = "";
    const [drawn, asked] = [load(wanted), newest];
    await drawn;
    return asked;
  }

  function showTime() {
    time.show(view.at);
    chart?.show?.(view.at);
    chart?.close.setAttribute("href", addressWith({ at: view.at }));
  }

  function find() {
    clearProblem();
    search = box.value.trim();
    return load(PAGE);
  }

  const games = new OwnGames(signal);
  const charted = view.player && rankPanel(view.player, scope, move, signal);
  [chart] = await Promise.all([charted, load(PAGE), league || games.list(PAGE)]);
  showTime();
  return h(
    "div.narrow.stack",
    h("h1", league ? ["League: ", nameOf(league)] : "Standings"),
    league
      ? h(
          "p.hint",
          "Only this league's games count here. ",
          h("a", { href: "#/standings" }, "See the standings of all games"),
        )
      : ownLeagues(games.leagues),
    chart?.element,
    h(
      "div.panel.standings",
      time.element,
      check?.element,
      h(
        "form.inline",
        { role: "search", onsubmit: oneAtATime(find) },
        field("Find a player by name", box),
        h("button", "Find"),
      ),
      note,
      results,
      more,
    ),
  );
}

async function playersFound(scope, search, size, signal) {
  // A name such as "???" has no word to search by, and is found whole.
  const filter = /[\p{L}\p{N}\p{S}]/u.test(search) ? { search } : search && { name: search };
  try {
    return await firstRows("standings", { ...scope, ...filter }, size, signal);
  } catch (error) {
    // What the service refuses as a name is nobody's.
    if (!search || error.code !== "invalid_input") throw error;
    return { rows: [], hasMore: false };
  }
}

async function ownRow(scope, signal) {
  if (!ownPlayerId()) return null;
  try {
    return await get(`/players/${ownPlayerId()}?${new URLSearchParams(scope)}`, { signal });
  } catch (error) {
    if (error.code !== "player_not_found") throw error;
    return null;
  }
}

function searchNote(rows, hasMore, league) {
  if (rows.length) return `${hasMore ? "More than " : ""}${count(rows.length, "player")} found.`;
  return league ? "Nobody in this league has that name." : "No registered player has that name.";
}

function emptyNote(league, at) {
  if (at) return "No game counted here at that time.";
  if (league) return "No game counts in this league yet. If one should, check the link.";
  return ["Nobody is here yet.", !isClosed() && HOW_TO_ENTER];
}

function table(players, at) {
  const labels = labelPlayers(players);
  const rows = players.map((player) => row(player, labels.get(player.id), at));
  const element = dataTable("Most wins first, then fewest losses", HEADINGS, rows);
  const own = players.findIndex(({ id }) => id === ownPlayerId());
  element.tBodies[0].rows[own]?.classList.add("own");
  return element;
}

/** A rank is drawn as a medal only with a win, or all who lost their one game might have one. */
function row({ id, rank, wins, losses, draws, wars_won }, { called, apart }, at) {
  const notes = [id === ownPlayerId() && "you", apart].filter(Boolean);
  const name = h("a", { href: addressWith({ at, player: id }) }, nameOf(called));
  const player = h(
    "span.player",
    rank
      ? h("span.rank", { "data-rank": wins > 0 && rank }, rank.toLocaleString("en"))
      : h("span.rank", { role: "img", "aria-label": "No rank yet", title: "No rank yet" }, "–"),
    h("span.called", { title: called }, name, notes.length > 0 && [" ", h("small", notes.join(" · "))]),
  );
  return [player, ...[wins, losses, draws, wars_won].map((n) => n.toLocaleString("en"))];
}
