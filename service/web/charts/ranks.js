// One player's rank over time, with first place at the top. Its slider moves the standings.

import { count, nameOf } from "../game/words.js";
import { fill, h, setVariables, svg } from "../lib/dom.js";
import { dateText } from "../lib/time.js";
import { get, Refusal } from "../net/api.js";

const WIDTH = 600;
const HEIGHT = 100;

/**
 * A panel with the chart, or with why there is none. `onMove` gets the time that is picked, and
 * `show` is told of the time that the standings show, which is null for now.
 */
export async function rankPanel(id, scope, onMove, signal) {
  const close = h("a", "Hide the chart");
  const panel = (title, content) => h("section.panel.rank-chart", h("h2", title), content, close);
  const path = `/players/${encodeURIComponent(id)}`;
  try {
    const [{ name }, { ranks }] = await Promise.all([
      get(path, { signal }),
      get(`${path}/ranks?${new URLSearchParams(scope)}`, { signal }),
    ]);
    const title = ["Rank over time: ", nameOf(name ?? "An erased player")];
    if (!ranks.some(({ rank }) => rank)) {
      return { element: panel(title, h("p", "No game of theirs counts here.")), close };
    }
    const { element, show } = rankChart(ranks, onMove);
    return { element: panel(title, element), close, show };
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return { element: panel("Rank over time", h("p.warning", error.message)), close };
  }
}

function rankChart(ranks, onMove) {
  const last = ranks.length - 1;
  const held = ranks.map(({ rank }) => rank).filter(Boolean);
  const [best, worst] = [Math.min(...held), Math.max(...held)];
  const bottom = Math.max(worst, best + 1);
  const x = (index) => (last ? index / last : 1) * WIDTH;
  const y = (rank) => ((rank - best) / (bottom - best)) * HEIGHT;

  // Steps, since a rank is never between two. The line breaks where the player had none.
  function stroke({ rank }, index) {
    const isJoined = Boolean(ranks[index - 1]?.rank);
    const across = isJoined ? `H${x(index)}` : "";
    if (!rank) return across;
    return isJoined ? `${across}V${y(rank)}` : `M${last ? x(index) : 0} ${y(rank)}H${x(index)}`;
  }

  const summary = `Rank over time: at best ${figure(best)}, and at worst ${figure(worst)}`;
  const plot = h(
    "div.plot",
    svg(
      "svg",
      { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, preserveAspectRatio: "none", role: "img", "aria-label": summary },
      svg("path.grid", { d: `M0 0H${WIDTH}M0 ${HEIGHT}H${WIDTH}` }),
      svg("path.line.colour-0", { d: ranks.map(stroke).join("") }),
    ),
    h("div.cursor"),
  );
  const reading = h("p.reading", { "aria-hidden": "true" });
  const slider = h("input", {
    type: "range",
    min: 0,
    max: last,
    "aria-label": "Move along the chart",
    oninput: () => point(slider.valueAsNumber),
    onchange: () => onMove(ranks[slider.valueAsNumber].time),
  });

  function point(index) {
    const { time, rank, players } = ranks[index];
    const place = rank ? `rank ${figure(rank)} of ${count(players, "player")}` : "no rank";
    const text = `${dateText(time, "medium")}: ${place}`;
    slider.value = index;
    slider.setAttribute("aria-valuetext", text);
    setVariables(plot, { at: x(index) / WIDTH });
    fill(reading, text);
  }

  function show(at) {
    point(at ? Math.max(ranks.findLastIndex(({ time }) => time <= at), 0) : last);
  }

  const labels = (selector, texts) =>
    h(selector, { "aria-hidden": "true" }, texts.map((text) => h("span", text)));
  const element = h(
    "div.holdings",
    labels("div.axis", [best, bottom].map(figure)),
    h("div.scrubbed", plot, slider),
    labels("div.ends", [...new Set([ranks[0], ranks[last]])].map(({ time }) => dateText(time))),
    reading,
  );
  return { element, show };
}

const figure = (number) => number.toLocaleString("en");
