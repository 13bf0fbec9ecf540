import { createHash } from "node:crypto";

/** Every fault, with how likely it is each time that it could happen. */
export const FAULTS = {
  "crash before a database call": 0.012,
  "crash after a database call": 0.012,
  "crash before a PSP call": 0.02,
  "crash after a PSP call": 0.02,
  "crash before a publish": 0.02,
  "crash after a publish": 0.02,
  "worker paused": 0.008,
  "worker woken after its lease": 0.4,
  "commit never acknowledged": 0.01,
  "database restarted": 0.001,
  "database read-only": 0.001,
  "PSP request lost": 0.01,
  "PSP request slow, landing after the timeout": 0.01,
  "PSP answer lost": 0.01,
  "PSP answer garbled": 0.02,
  "PSP answer replaced by a 5xx": 0.03,
  "PSP connection reset": 0.001,
  "PSP throttling": 0.03,
  "PSP error of a documented kind": 0.03,
  "PSP answer without its optional fields": 0.05,
  "PSP settings changed": 0.004,
  "PSP lookup lagging": 0.4,
  "PSP outage": 0.002,
  "webhook dropped": 0.15,
  "webhook duplicated": 0.05,
  "webhook reordered": 0.2,
  "queue message dropped": 0.08,
  "queue message duplicated": 0.08,
  "queue message reordered": 0.2,
  "endpoint down": 0.2,
  "endpoint's answer lost": 0.1,
  "sender died after its call": 0.1,
  "event dropped by the bus": 0.04,
  "event duplicated": 0.03,
  "event reordered": 0.05,
  "event lost on its way to the order service": 0.1,
  "order service crashed": 0.01,
  "settlement file sent again": 0.3,
  "right file withdrawn": 0.1,
  "statement late": 0.3,
  "statement withdrawn": 0.2,
  "file uploaded to the wrong account": 0.1,
  "edited copy uploaded": 0.4,
  "file of invented rows uploaded": 0.15,
  "time jumped past key retention": 0.001,
};

/** All randomness of a run, and the record of what it did. */
export class Chance {
  isCalm = false;
  fired = Object.fromEntries(Object.keys(FAULTS).map((name) => [name, 0]));
  history = [];
  #misses = {};
  #state;
  #digest = createHash("sha256");

  constructor(seed) {
    this.#state = createHash("sha256").update(String(seed)).digest().readBigUInt64BE();
  }

  /** Knuth's 64-bit linear congruential generator, of which only the high bits are used. */
  fraction() {
    this.#state = BigInt.asUintN(64, this.#state * 6364136223846793005n + 1442695040888963407n);
    return Number(this.#state >> 32n) / 2 ** 32;
  }

  between(low, high) {
    return low + Math.floor(this.fraction() * (high - low + 1));
  }

  oneOf(items) {
    return items[this.between(0, items.length - 1)];
  }

  /** Mostly one of the latest, where the races are, and now and then an old one. */
  recent(items) {
    return this.oneOf(this.fraction() < 0.9 ? items.slice(-12) : items);
  }

  /** Takes the oldest of a queue, unless it is reordered. */
  takeNext(items, what) {
    const index = items.length > 1 && this.strikes(`${what} reordered`) ? this.between(1, items.length - 1) : 0;
    return items.splice(index, 1)[0];
  }

  /** A fault that has never fired grows likelier with each miss, so that short runs see it too. */
  strikes(fault, where = "") {
    if (this.isCalm) return false;
    const misses = this.fired[fault] ? 0 : (this.#misses[fault] ?? 0);
    this.#misses[fault] = misses + 1;
    const boost = FAULTS[fault] < 0.005 ? 1 + (misses / 25) ** 3 : 1 + misses;
    return this.fraction() < FAULTS[fault] * boost && this.force(fault, where);
  }

  force(fault, where) {
    this.fired[fault] = (this.fired[fault] ?? 0) + 1;
    this.note(`  ! ${fault} ${where}`.trimEnd());
    return true;
  }

  note(line) {
    this.history.push(line);
    this.#digest.update(line);
  }

  get digest() {
    return this.#digest.copy().digest("hex").slice(0, 12);
  }
}
