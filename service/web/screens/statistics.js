import { field, select } from "../lib/controls.js";
import { fill, h } from "../lib/dom.js";
import { barChart } from "../charts/bars.js";
import { count, ordinal } from "../game/words.js";
import { get } from "../net/api.js";

const MOST_BANDS = 12;
const ENDINGS = {
  last_player: "One player left",
  all_out: "Everyone out",
  round_limit: "Round limit",
};

const number = (value) => value.toLocaleString("en", { maximumFractionDigits: 1 });
const chart = (title, note, content) =>
  h("section.panel", h("h2", title), h("p.hint", note), content);
const tally = (label, value) => ({ label, value, text: number(value) });

export async function statisticsScreen(signal) {
  const stats = await get("/stats", { signal });
  const empty = h("p.panel", "No game has been finished yet. Play one, and it shows up here.");
  return h("div.stack", h("h1", "Statistics"), stats.games_ended ? charts(stats) : empty);
}

function charts(stats) {
  const figure = (label, value) => h("div.panel", h("dt", label), h("dd", number(value)));
  const endings = Object.entries(stats.endings).map(([reason, games]) =>
    tally(ENDINGS[reason] ?? reason, games),
  );
  return [
    h(
      "dl.figures",
      figure("Games finished", stats.games_ended),
      figure("Rounds played", stats.rounds),
      figure("Rounds a game", stats.mean_rounds),
      figure("War rounds a game", stats.mean_war_rounds),
    ),
    h(
      "div.columns",
      h(
        "div.stack",
        chart(
          "How long games last",
          "Games, by their number of rounds.",
          barChart(lengths(stats.lengths)),
        ),
        chart("How games end", "Games, by what ended them.", barChart(endings)),
      ),
      winRates(stats),
    ),
  ];
}

// The service leaves out empty bands, and a few very long games would stretch the chart.
function lengths(bands) {
  const width = bands[0].to_rounds - bands[0].from_rounds + 1;
  const games = Array(Math.min(bands.at(-1).from_rounds / width, MOST_BANDS) + 1).fill(0);
  for (const band of bands) games[Math.min(band.from_rounds / width, MOST_BANDS)] += band.games;
  const label = (i) =>
    i === MOST_BANDS ? `${i * width} or more` : `${i * width}–${(i + 1) * width - 1}`;
  return games.map((value, index) => tally(label(index), value));
}

function winRates({ wins_by_seat, wins_by_aces }) {
  const sizes = wins_by_seat.filter((row) => row.seat === 0);
  const commonest = sizes.reduce((best, row) => (row.games > best.games ? row : best));
  const choices = sizes.map((row) => [
    row.seat_count,
    `${row.seat_count} players (${count(row.games, "game")})`,
  ]);
  const size = select({ onchange: draw }, choices, commonest.seat_count);
  const content = h("div.stack");

  function draw() {
    const chosen = (row) => row.seat_count === Number(size.value);
    const byAces = wins_by_aces
      .filter(chosen)
      .map((row) => rate(count(row.aces, "ace"), row.wins, row.hands));
    const bySeat = wins_by_seat
      .filter(chosen)
      .map((row) => rate(`${ordinal(row.seat + 1)} seat`, row.wins, row.games));
    fill(
      content,
      chart(
        "Do aces matter?",
        "Share of hands that won, by the aces dealt to them.",
        barChart(byAces, 1),
      ),
      chart("Does the seat matter?", "Share of games won from each seat.", barChart(bySeat, 1)),
    );
  }

  draw();
  return h("div.stack", h("div.panel", field("Table size", size)), content);
}

function rate(label, wins, total) {
  if (!total) return { label, value: 0, text: "none" };
  return {
    label,
    value: wins / total,
    text: [`${Math.round((100 * wins) / total)}% `, h("small", `of ${number(total)}`)],
  };
}
