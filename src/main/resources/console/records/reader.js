// Reads a topic a page at a time, in either direction, within fixed budgets.
/** @import { Call } from "../api/client.js" */
/** @import { StoredRecord, Topic } from "../api/types.js" */
import { send } from "../api/client.js";

/**
 * The offsets of a partition that are still to be read: `from` up to but not including `to`.
 * @typedef {{ partition: number, from: bigint, to: bigint }} Range
 * @typedef {{ records: StoredRecord[], rest: Range }} Piece the records come in reading order
 * @typedef {{ records: StoredRecord[], rest: Range[], searched: bigint }} Page
 */

export const PAGE_SIZE = 50;

/** A page ends early once it has passed this. */
const PAGE_BYTES = 8 * 1024 * 1024;

/** What one round of requests takes from all partitions together. */
const ROUND_RECORDS = 2000;
const ROUND_BYTES = 2 * 1024 * 1024;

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

/** @param {string} topic @param {number} partition @param {Call["query"]} query @returns {Call} */
export function readCall(topic, partition, query) {
  return { path: `v1/topics/${topic}/partitions/${partition}/records`, query };
}

export class Reader {
  #topic;
  #partition;
  #matches;
  #signal;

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

  /** The part of a range from a time on. @param {Range} range @param {string} time */
  async since(range, time) {
    const { records } = await this.#read(range.partition, { time, maxRecords: 1 });
    return { ...range, from: records[0]?.offset < range.to ? records[0].offset : range.to };
  }

  /**
   * Up to a page of matching records. Each partition gets its share, so time orders the records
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
    for (let round = 0; round < rounds && rest.length && records.length < PAGE_SIZE; round++) {
      const budget = this.#matches || round > 0 ? ROUND_RECORDS : PAGE_SIZE;
      const pieces = await this.#round(rest, budget, backward);
      const found = pieces.map((piece) => piece.records.filter(this.#matches ?? (() => true)));
      const kept = shares(
        found.map(({ length }) => length),
        PAGE_SIZE - records.length,
      );
      rest = pieces
        .map((piece, i) => {
          records.push(...found[i].slice(0, kept[i]));
          const next = found[i][kept[i]]?.offset;
          if (next === undefined) return piece.rest;
          return backward ? { ...piece.rest, to: next + 1n } : { ...piece.rest, from: next };
        })
        .filter(({ from, to }) => from < to);
      if (records.reduce((size, { value }) => size + (value?.length ?? 0), 0) > PAGE_BYTES) break;
    }
    records.sort((a, b) => Number(a.timestamp - b.timestamp || a.offset - b.offset));
    if (backward) records.reverse();
    return { records, rest, searched: offsetsIn(ranges) - offsetsIn(rest) };
  }

  /** @param {Range[]} ranges @param {number} budget @param {boolean} backward @returns {Promise<Piece[]>} */
  #round(ranges, budget, backward) {
    const counts = shares(
      ranges.map(({ from, to }) => Number(to - from)),
      budget,
    );
    const maxBytes = Math.ceil(ROUND_BYTES / counts.filter(Boolean).length);
    return Promise.all(
      ranges.map((range, i) => {
        if (counts[i] === 0) return { records: [], rest: range };
        return backward
          ? this.#last(range, counts[i], maxBytes)
          : this.#first(range, counts[i], maxBytes);
      }),
    );
  }

  /** @param {Range} range @param {number} maxRecords @param {number} maxBytes @returns {Promise<Piece>} */
  async #first(range, maxRecords, maxBytes) {
    const { records, nextOffset } = await this.#read(range.partition, {
      offset: range.from,
      maxRecords,
      maxBytes,
    });
    return {
      records: records.filter(({ offset }) => offset < range.to),
      rest: { ...range, from: nextOffset < range.to ? nextOffset : range.to },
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
      return this.#last(range, Math.max(1, Math.min(records.length, count >> 1)), maxBytes);
    }
    return { records: records.reverse(), rest: { ...range, to: from } };
  }

  /** @param {number} partition @param {Call["query"]} query @returns {Promise<{ records: StoredRecord[], nextOffset: bigint }>} */
  #read(partition, query) {
    return send(readCall(this.#topic, partition, { ...query, valueFormat: "text" }), {
      signal: this.#signal,
    });
  }
}
