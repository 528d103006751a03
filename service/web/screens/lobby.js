// Before the deal: a form for whoever has no seat, and the invitation for whoever has one.

import { linkToCopy, oneAtATime } from "../lib/controls.js";
import { fill, h, svg } from "../lib/dom.js";
import { qrCode } from "../lib/qr.js";
import { statusOf, waitingFor } from "../game/fold.js";
import { cancelGame, join } from "../game/seating.js";
import { count, seatNames } from "../game/words.js";
import { presetWarning } from "./marks.js";
import { addressOf, go, identityFields, identityFrom } from "./parts.js";

const THIS_MACHINE = /^(localhost|.*\.localhost|127(\.\d+){3}|0\.0\.0\.0|\[::1?\])$/;

export function lobbyPanel(game) {
  const form = joinForm(game);
  const invite = invitation(game);
  const progress = h("p", { role: "status", tabindex: -1 });

  function update(table) {
    const open = statusOf(table) === "open";
    form.hidden = !open || game.seat !== null;
    invite.hidden = !open || (game.seat === null && !game.isHost);
    progress.toggleAttribute("data-focus", form.hidden);
    fill(progress, describe(table));
  }
  const preset = presetWarning(game.timeline.latest.setup.hands);
  return { element: h("div.panel", preset, form, invite, progress), update };
}

function describe(table) {
  const free = table.seats.filter((seat) => !seat.joined).length;
  const reserved = table.seats.filter((seat) => !seat.joined && table.setup.reserved?.[seat.number]);
  const held = reserved.length ? ` ${count(reserved.length, "seat")} reserved.` : "";
  if (free) return `Waiting for ${count(free, "more player")}.${held}`;
  const late = waitingFor(table);
  return late.length
    ? ["Shuffling. The page of ", seatNames(table, late), " must be open for this."]
    : "Dealing…";
}

function joinForm(game) {
  async function submit() {
    await join(game.id, identityFrom(form));
    game.changed();
  }
  const form = h(
    "form.stack",
    { onsubmit: oneAtATime(submit) },
    h("h2", "Join this game"),
    identityFields(),
    h("button.primary", "Take a seat"),
  );
  return form;
}

function invitation({ id, isHost }) {
  const url = addressOf(`game/${id}`);
  async function cancel() {
    await cancelGame(id);
    go("");
  }
  return h(
    "div.stack",
    h("h2", "Invite your friends"),
    linkToCopy("Invite link", url).element,
    THIS_MACHINE.test(location.hostname)
      ? h(
          "p.warning",
          "This link works only on this machine. For other devices, start the service with ",
          h("code", "make run HOST=0.0.0.0"),
          " and open this page at the machine's network address.",
        )
      : codeToScan(url),
    h(
      "div.buttons",
      Boolean(navigator.share) &&
        h("button", { onclick: () => navigator.share({ title: "Play War", url }) }, "Share"),
      isHost && h("button.quiet", { onclick: oneAtATime(cancel) }, "Cancel game"),
    ),
  );
}

function codeToScan(url) {
  const grid = qrCode(url);
  if (!grid) return null;
  const squares = grid.flatMap((row, y) =>
    row.map((dark, x) => (dark ? `M${x} ${y}h1v1h-1z` : "")),
  );
  // A scanner needs a margin of four squares.
  const viewBox = `-4 -4 ${grid.length + 8} ${grid.length + 8}`;
  const label = "The invite link, as a code to scan";
  return svg(
    "svg.qr",
    { viewBox, role: "img", "aria-label": label },
    svg("path", { d: squares.join("") }),
  );
}
