// A link that is meant for another device: to copy, and to scan.

import { linkToCopy } from "../lib/controls.js";
import { fill, h, svg } from "../lib/dom.js";
import { qrCode } from "../lib/qr.js";
import { addressOf } from "./parts.js";

const THIS_MACHINE = /^(localhost|.*\.localhost|127(\.\d+){3}|0\.0\.0\.0|\[::1?\])$/;

export function linkToShare(label, url) {
  return [
    linkToCopy(label, url).element,
    THIS_MACHINE.test(location.hostname)
      ? h(
          "p.warning",
          "This link works only on this machine. For other devices, start the service with ",
          h("code", "make run HOST=0.0.0.0"),
          " and open this page at the machine's network address.",
        )
      : codeToScan(`The ${label.toLowerCase()}, as a code to scan`, url),
  ];
}

/** `title` goes with the link if it is sent through the device's own menu for sharing. */
export function invitation(route, title) {
  const url = addressOf(route);
  return [
    h("h2", "Invite your friends"),
    linkToShare("Invite link", url),
    Boolean(navigator.share) && h("button", { onclick: () => navigator.share({ title, url }) }, "Share"),
  ];
}

/** A secret is in the page only while it is unfolded, out of sight of whoever looks on. */
export function foldedSecret(title, content) {
  const body = h("div.stack");
  const ontoggle = () => fill(body, details.open && content());
  const details = h("details", { ontoggle }, h("summary", title), body);
  return details;
}

function codeToScan(label, url) {
  const grid = qrCode(url);
  if (!grid) return null;
  const squares = grid.flatMap((row, y) =>
    row.map((dark, x) => (dark ? `M${x} ${y}h1v1h-1z` : "")),
  );
  // A scanner needs a margin of four squares.
  const size = grid.length + 8;
  return svg(
    "svg.qr",
    { viewBox: `-4 -4 ${size} ${size}`, role: "img", "aria-label": label, variables: { size } },
    svg("path", { d: squares.join("") }),
  );
}
