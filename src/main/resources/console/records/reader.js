// Reads a topic a page at a time, in either direction, within fixed budgets.
/** @import { Call } from "../api/client.js" */
/** @import { StoredRecord, Topic } from "../api/types.js" */
import { Problem, send } from "../api/client.js";

/**
 * The offsets of a partition that are still to be read: `from` up to but not including `to`. With
 * a `time`, it starts at the first record from then on, which its first read finds.
 * @typedef {{ partition: number, from: bigint, to: bigint, time?: string }} Range
 * @typedef {{ records: StoredRecord[], rest: Range[], searched: bigint }} Page
 */

/**
 * @typedef {object} Piece
 * @property {StoredRecord[]} records in reading order
 * @property {Range} rest
 * @property {bigint} [early] how many offsets lay before the range's time, or have been deleted
 */

export const PAGE_SIZE = 50;

const MIB = 1024 * 1024;

/** What one round of requests asks of all partitions together. */
const ROUND_RECORDS = 2000;
const ROUND_BYTES = 2 * MIB;

/**
 * A read returns its first record however large that is, so a round can get more than it asks for.
 * Past this it turns to no further partition, and those under way finish with two reads at most.
 */
const ROUND_LIMIT_BYTES = 8 * MIB;
const PARTITIONS_AT_ONCE = 6;

/** A page ends early once it has fetched this much. */
const PAGE_BYTES = 8 * MIB;
const SEARCH_BYTES = 32 * MIB;

/** A search goes on for this many rounds before it shows what it has. */
const ROUNDS = 10;

/** @param {Range[]} ranges */
export function offsetsIn(ranges) {
  return ranges.reduce((total, { from, to }) => total + (to - from), 0n);
}

/** Divides a budget evenly, and passes on what one does not want. @param {number[]} wants @param {number} budget */
function shares(wants, budget) {
  const given = wants.map(() => 0);
  const modestFirst = [...wants.keys()].sort((a, b) => wants[a] - wants[b]);
  modestFirst.forEach((index, served) => {
    given[index] = Math.min(wants[index], Math.ceil(budget / (wants.length - served)));
    budget -= given[index];
  });
  return given;
}

/**
 * How many to take from the start of each list, so that time decides which get a place.
 * @param {StoredRecord[][]} lists @param {number} places @param {boolean} backward
 */
function takeByTime(lists, places, backward) {
  const taken = lists.map(() => 0);
  const rank = (/** @type {number} */ i) => lists[i][taken[i]].timestamp * (backward ? -1n : 1n);
  for (; places > 0; places--) {
    const left = [...lists.keys()].filter((i) => taken[i] < lists[i].length);
    if (left.length === 0) break;
    taken[left.reduce((best, i) => (rank(i) < rank(best) ? i : best))]++;
  }
  return taken;
}

/** @param {string} topic @param {number} partition @param {Call["query"]} query @returns {Call} */
export function readCall(topic, partition, query) {
  return { path: `v1/topics/${topic}/partitions/${partition}/records`, query };
}

/**
 * Moves a range up to the start of the log, if that is why its read failed.
 * @param {Range} range @param {unknown} error @returns {Piece}
 */
function passDeleted(range, error) {
  const start = error instanceof Problem ? error.body?.logStartOffset : undefined;
  if (!(start > range.from)) throw error;
  const from = start < range.to ? BigInt(start) : range.to;
  return { records: [], rest: { ...range, from }, early: from - range.from };
}

export class Reader {
  #topic;
  #partition;
  #matches;
  #signal;
  /** In bytes, since the page began and since the round did. Pages are read one at a time. */
  #fetched = { page: 0, round: 0 };

  /**
   * @param {string} topic
   * @param {number | undefined} partition all of them if undefined
   * @param {((record: StoredRecord) => boolean) | null} matches
   * @param {AbortSignal} signal
   */
  constructor(topic, partition, matches, signal) {
    this.#topic = topic;
    this.#partition = partition;
    this.#matches = matches;
    this.#signal = signal;
  }

  /** All that can be read now, and the partitions whose offsets no broker has told. */
  async survey() {
    /** @type {Topic} */
    const topic = await send({ path: `v1/topics/${this.#topic}` }, { signal: this.#signal });
    /** @type {Range[]} */
    const ranges = [];
    const unknown = [];
    for (const { partition, logStartOffset: from, lastStableOffset: to } of topic.partitions) {
      if (partition !== (this.#partition ?? partition)) continue;
      if (from === null || to === null) unknown.push(partition);
      else ranges.push({ partition, from, to });
    }
    return { id: topic.id, ranges, unknown };
  }

  /**
   * Up to a page of matching records. Each partition is read for its share, so time orders records
   * within a page, and only offsets order them from page to page.
   * @param {Range[]} ranges
   * @param {boolean} backward
   * @param {number} [rounds]
   * @returns {Promise<Page>}
   */
  async page(ranges, backward, rounds = ROUNDS) {
    /** @type {StoredRecord[]} */
    const records = [];
    let rest = ranges.filter(({ from, to }) => from < to);
    let searched = offsetsIn(ranges);
    this.#fetched.page = 0;
    for (let round = 0; round < rounds && rest.length && records.length < PAGE_SIZE; round++) {
      const budget = this.#matches || round > 0 ? ROUND_RECORDS : PAGE_SIZE;
      const pieces = await this.#round(rest, budget, backward);
      const found = pieces.map((piece) => piece.records.filter(this.#matches ?? (() => true)));
      const kept = takeByTime(found, PAGE_SIZE - records.length, backward);
      const remainders = pieces.map((piece, i) => {
        records.push(...found[i].slice(0, kept[i]));
        searched -= piece.early ?? 0n;
        const next = found[i][kept[i]]?.offset;
        if (next === undefined) return piece.rest;
        return backward ? { ...piece.rest, to: next + 1n } : { ...piece.rest, from: next };
      });
      // The partitions that the round did not reach come first in the next.
      rest = [...rest.slice(pieces.length), ...remainders].filter(({ from, to }) => from < to);
      if (this.#fetched.page >= (this.#matches ? SEARCH_BYTES : PAGE_BYTES)) break;
    }
    records.sort((a, b) => Number(a.timestamp - b.timestamp || a.offset - b.offset));
    if (backward) records.reverse();
    return { records, rest, searched: searched - offsetsIn(rest) };
  }

  /**
   * A piece of each range in turn, as far as the limit on bytes allows.
   * @param {Range[]} ranges @param {number} budget @param {boolean} backward
   */
  async #round(ranges, budget, backward) {
    const counts = shares(
      ranges.map(({ from, to }) => Number(to - from)),
      budget,
    ).map((count) => Math.max(count, 1));
    const maxBytes = Math.ceil(ROUND_BYTES / ranges.length);
    /** @type {Piece[]} */
    const pieces = [];
    let reached = 0;
    const readInTurn = async () => {
      while (reached < ranges.length && !this.#roundIsSpent()) {
        const i = reached++;
        const reading = backward
          ? this.#last(ranges[i], counts[i], maxBytes)
          : this.#first(ranges[i], counts[i], maxBytes);
        pieces[i] = await reading.catch((error) => passDeleted(ranges[i], error));
      }
    };
    this.#fetched.round = 0;
    await Promise.all(Array.from({ length: PARTITIONS_AT_ONCE }, readInTurn));
    return pieces;
  }

  #roundIsSpent() {
    return this.#fetched.round >= ROUND_LIMIT_BYTES;
  }

  /** @param {Range} range @param {number} maxRecords @param {number} maxBytes @returns {Promise<Piece>} */
  async #first({ partition, from, to, time }, maxRecords, maxBytes) {
    const start = time ? { time } : { offset: from };
    const read = await this.#read(partition, { ...start, maxRecords, maxBytes });
    const records = read.records.filter(({ offset }) => offset < to);
    const next = read.nextOffset < to ? read.nextOffset : to;
    return {
      records,
      rest: { partition, from: next, to },
      early: time ? (records[0]?.offset ?? next) - from : 0n,
    };
  }

  /**
   * The API reads only forward, so this starts nearer the end until a read reaches it.
   * @param {Range} range @param {number} count @param {number} maxBytes @returns {Promise<Piece>}
   */
  async #last(range, count, maxBytes) {
    const from = range.to - BigInt(count);
    const { records, rest } = await this.#first({ ...range, from }, count, maxBytes);
    if (rest.from < range.to && count > 1) {
      const fewer = this.#roundIsSpent() ? 1 : Math.min(records.length, count >> 1);
      return this.#last(range, Math.max(1, fewer), maxBytes);
    }
    return { records: records.reverse(), rest: { ...range, to: from } };
  }

  /** @param {number} partition @param {Call["query"]} query @returns {Promise<{ records: StoredRecord[], nextOffset: bigint }>} */
  #read(partition, query) {
    return send(readCall(this.#topic, partition, { ...query, valueFormat: "text" }), {
      signal: this.#signal,
      received: (bytes) => {
        this.#fetched.page += bytes;
        this.#fetched.round += bytes;
      },
    });
  }
}
