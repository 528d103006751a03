// How a match's event changes a tournament as the API shows it: the page's twin of
// service/tournaments/state.py. With it, a result does not make every viewer ask for all matches.

const CHANGES = {
  match_opened: ({ games }, { game, deadline }) => ({
    status: "open",
    game,
    games: [...games, game],
    deadline,
  }),
  match_decided: (_, { winner, reason }) => ({ status: "decided", winner, reason }),
  match_reopened: () => ({ status: "waiting", deadline: null, winner: null, reason: null }),
};

/** The other events are rare, and some need what no event holds, such as a player's name. */
export const canApply = ({ type }) => type in CHANGES;

export function apply(view, { type, version, data }) {
  const { matches } = view;
  const match = matches[data.match - 1];
  Object.assign(match, CHANGES[type](match, data));
  if (view.kind === "knockout" && match.number < matches.length) {
    // Matches are numbered round by round, so the winners of 1 and 2 meet in the first of round 2.
    const next = matches[(matches.length + 1) / 2 + Math.ceil(match.number / 2) - 1];
    next.players[(match.number + 1) % 2] = match.winner;
  }
  view.status = matches.every(({ status }) => status === "decided") ? "closing" : "playing";
  view.version = version;
}
