// Cards held over time, a line for each seat, with the wars marked. Pressing it picks a moment.

import { fill, h, setVariables, svg } from "../lib/dom.js";
import { titleOf } from "../game/names.js";
import { count } from "../game/words.js";

const WIDTH = 600;
const HEIGHT = 100;
// In pixels: how far a finger may slip in a tap.
const SLIP = 10;
// Colour alone would not tell eight lines apart.
const DASHES = ["none", "none", "none", "none", "6 3", "6 3", "2 3", "2 3"];

export function holdingsChart(timeline, onPick) {
  const drawing = svg("svg", {
    viewBox: `0 0 ${WIDTH} ${HEIGHT}`,
    preserveAspectRatio: "none",
    role: "img",
  });
  const plot = h(
    "div.plot",
    { onpointerdown: press, onpointermove: move, onpointerup: release },
    drawing,
    h("div.cursor"),
  );
  const axis = h("div.axis", { "aria-hidden": "true" });
  const legend = h("ul.legend");
  const share = (version) => (version - 1) / Math.max(timeline.length - 1, 1);
  const x = (version) => Math.round(share(version) * WIDTH);

  let pressed = null;

  // A finger may be starting to scroll. It picks only once it lifts, or has moved sideways.
  function press(event) {
    if (event.button !== 0) return;
    pressed = { x: event.clientX, y: event.clientY, dragging: event.pointerType === "mouse" };
    plot.setPointerCapture(event.pointerId);
    move(event);
  }

  function move(event) {
    if (!pressed || !event.buttons) return;
    const [across, down] = distances(event);
    pressed.dragging ||= across > SLIP && across > 2 * down;
    if (pressed.dragging) pick(event);
  }

  function release(event) {
    if (pressed && !pressed.dragging && Math.hypot(...distances(event)) <= SLIP) pick(event);
    pressed = null;
  }

  function distances({ clientX, clientY }) {
    return [Math.abs(clientX - pressed.x), Math.abs(clientY - pressed.y)];
  }

  function pick({ clientX }) {
    const { left, width } = plot.getBoundingClientRect();
    onPick(1 + Math.round(((clientX - left) / width) * (timeline.length - 1)));
  }

  function draw() {
    const { holdings, wars, latest } = timeline;
    const top = holdings.reduce((most, { counts }) => Math.max(most, ...counts), 2);
    // One point for each step across is all that can be seen, however long the game.
    const points = [...new Map(holdings.map(({ version, counts }) => [x(version), counts]))];
    const line = ({ number }) =>
      svg(`polyline.line.colour-${number}`, {
        points: points
          .map(([at, counts]) => `${at},${HEIGHT * (1 - counts[number] / top)}`)
          .join(" "),
        "stroke-dasharray": DASHES[number],
      });
    const marks = [...new Set(wars.map(x))];
    fill(
      drawing,
      svg("path.grid", { d: [0, HEIGHT / 2, HEIGHT].map((y) => `M0 ${y}H${WIDTH}`).join("") }),
      svg("path.war-line", { d: marks.map((at) => `M${at} 0V${HEIGHT}`).join("") }),
      svg("path.war-mark", { d: marks.map((at) => `M${at} ${HEIGHT + 2}v5`).join("") }),
      latest.seats.map(line),
    );
    drawing.setAttribute(
      "aria-label",
      `Cards held by each player over ${count(latest.round, "round")}, with ${count(wars.length, "war")} marked`,
    );
    fill(
      axis,
      [top, top % 2 ? "" : top / 2, 0].map((label) => h("span", label)),
    );
    fill(
      legend,
      latest.seats.filter((seat) => seat.joined).map(key),
      h("li.wars", h("span.tick"), count(wars.length, "war")),
    );
  }

  draw();
  return {
    element: h("div.holdings", axis, plot, legend),
    draw,
    moveCursor: (version) => setVariables(plot, { at: share(version) }),
  };
}

function key(seat) {
  const { number } = seat;
  const sample = svg(`path.line.colour-${number}`, {
    d: "M0 4H18",
    "stroke-dasharray": DASHES[number],
  });
  return h("li", svg("svg", { viewBox: "0 0 18 8", "aria-hidden": "true" }, sample), titleOf(seat));
}
