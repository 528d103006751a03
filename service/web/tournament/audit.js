// A tournament's audit: the service's verdict, every forfeit and void, and the files to check it by.

import { h } from "../lib/dom.js";
import { jsonDownload } from "../lib/download.js";
import { post } from "../net/api.js";
import { checkItem } from "../screens/checks.js";
import { verdictPanel } from "../screens/verdict.js";
import { failed, open, passed } from "../verifier/checks.js";
import { keptReceipts } from "./kept.js";
import { tournamentHeader } from "./screen.js";
import { isLinked, openTournament } from "./tournament.js";
import { playerNames, REOPENED, roundName, tellForfeit } from "./words.js";

const OWN_FAULT = "The service reports no fault, but this browser's own checks found one.";

export async function tournamentAuditScreen(signal, id) {
  const receipts = keptReceipts(id);
  const audit = await post(`/tournaments/${id}/audit`, { receipts }, { signal, seconds: 120 });
  // After the audit, so that the page has every event that it speaks of.
  const tournament = await openTournament(id, signal);
  const own = ownChecks(tournament, receipts);
  const isOverruled = audit.verdict !== "failed" && own.some(({ ok }) => !ok);
  const conclusion = isOverruled ? { verdict: "failed", headline: OWN_FAULT } : audit;
  const list = (checks) => h("ul.checks", checks.map((check) => checkItem(check, conclusion)));
  return h(
    "div.tournament",
    tournamentHeader(tournament, "/audit"),
    verdictPanel(conclusion),
    h(
      "div.columns",
      h("div.stack", interventions(tournament, audit), downloads(id, receipts)),
      h(
        "section.panel",
        h("h2", "The checks"),
        h("h3", "By the service"),
        list(audit.checks),
        h("h3", "By this browser"),
        list(own),
      ),
    ),
  );
}

function ownChecks({ events, disputed }, receipts) {
  const chain = events.every((event, index) => isLinked(event, events[index - 1]))
    ? passed("Each event is sealed to the one before it, and no seal is broken.")
    : failed("An event was changed or damaged after it was written.");
  if (!receipts.length) {
    return [chain, open("This browser has no receipts, so it cannot tell whether the history was rewritten.")];
  }
  const history = disputed
    ? failed("This browser has a receipt for a history that is not the one that is shown now.")
    : passed("The receipts that this browser kept match the tournament as it is shown now.");
  return [chain, history];
}

function interventions(tournament, { forfeits, voids, verdict }) {
  function item({ version, match, game }) {
    const { type, data } = tournament.events[version - 1];
    const round = roundName(tournament.view, tournament.view.matches[match - 1].round);
    const what = type === "match_decided" ? tellForfeit(tournament, data) : tellReopening(data);
    const link = game && [" ", h("a", { href: `#/game/${game}` }, "See the game")];
    return h("li", h("p", h("b", `${round}, match ${match}: `), what, link));
  }

  function tellReopening({ game, reason }) {
    const opening = tournament.events.find(({ data }) => game && data.game === game);
    const subject = opening ? ["The game of ", playerNames(tournament, opening.data.players)] : "Its result";
    return [subject, ` ${REOPENED[reason]}.`];
  }

  const all = [...forfeits, ...voids].sort((a, b) => a.version - b.version);
  const { matches } = tournament.view;
  const late = matches.filter(({ voided }) => voided).map(({ number }) => number);
  return h(
    "section.panel",
    h("h2", "Forfeits and voids"),
    verdict === "failed" && h("p.warning", "The audit failed, so this list may be incomplete."),
    all.length
      ? [
          h("ul.stack.interventions", all.map(item)),
          h(
            "p.hint",
            "These rest on the service's word. An operator could cause a forfeit by refusing a ",
            "player's requests until the deadline, or could void a fair game.",
          ),
        ]
      : h("p", "No match was forfeited, or reopened after a ruling."),
    late.length > 0 && h("p", `Ruled void after the end, which changes no place: match ${late.join(", ")}.`),
  );
}

function downloads(id, receipts) {
  const [record, receiptFile] = ["", "-receipts"].map((end) => `war-tournament-${id}${end}.json`);
  const any = receipts.length > 0;
  return h(
    "section.panel",
    h("h2", "Check it yourself"),
    h("p", "The record has all that is needed to work out the draw, the pairings and the places again."),
    h(
      "div.buttons",
      h("a.button", { href: `/v1/tournaments/${id}/record`, download: record }, "Download the record"),
      any && jsonDownload("Download my receipts", receiptFile, receipts),
    ),
    h("p.hint", "Then, in a terminal, to check each result against its game too:"),
    h("code.command", `war verify ${record} --url ${location.origin}`, any && ` --receipt ${receiptFile}`),
  );
}
