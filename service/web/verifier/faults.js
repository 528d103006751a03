// What an audit finds wrong.

/** An action that the rules do not allow. `problem` completes the sentence "Event 5 …". */
export class Foul extends Error {
  constructor(problem, check = "rules") {
    super(problem);
    this.check = check;
  }

  sentence(version, round) {
    return `${round ? `In round ${round.toLocaleString("en")}, event` : "Event"} ${version} ${this.message}.`;
  }
}

export function insist(condition, problem, check) {
  if (!condition) throw new Foul(problem, check);
}

/** The earliest fault of each check, as `{ version, detail }`, and the `key` that it speaks of. */
export class Faults extends Map {
  add(check, version, detail, key) {
    if (this.has(check) && version >= this.get(check).version) return;
    this.set(check, { version, detail, key });
  }

  /** Of faults at one version, a broken chain is the least telling. */
  get first() {
    const rank = ([check, { version }]) => version + (check === "chain" ? 0.5 : 0);
    return [...this].sort((one, other) => rank(one) - rank(other))[0]?.[1];
  }
}
