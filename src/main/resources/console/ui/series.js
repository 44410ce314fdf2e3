const KEPT_SECONDS = 600;

/** Samples further apart than this are not joined by a line. */
const GAP_SECONDS = 30;

/** A figure over the last ten minutes. */
export class Series {
  /** @type {number[]} in epoch seconds */
  times = [];
  /** @type {(number | null)[]} */
  values = [];

  /** @param {number | null} value */
  add(value) {
    const now = Date.now() / 1000;
    if (now - (this.times.at(-1) ?? now) > GAP_SECONDS) {
      this.times.push(now - 1);
      this.values.push(null);
    }
    this.times.push(now);
    this.values.push(value);
    this.#drop(this.times.findIndex((time) => time > now - KEPT_SECONDS));
  }

  last() {
    return this.values.at(-1) ?? null;
  }

  clear() {
    this.#drop(this.times.length);
  }

  /** @param {number} oldest how many */
  #drop(oldest) {
    this.times.splice(0, oldest);
    this.values.splice(0, oldest);
  }
}
