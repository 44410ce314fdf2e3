/** @import { StoredRecord } from "../api/types.js" */
/** @import { Reader } from "./reader.js" */
import { offsetsIn, PAGE_SIZE } from "./reader.js";

/**
 * The newest records of a topic, kept up to date. It reads back from the end instead of taking the
 * stream, so what it costs the browser and the server does not depend on how busy the topic is.
 */
export class Tail {
  /** @type {StoredRecord[]} newest first, a page at most */
  records = [];
  /** Offsets that were written since the first look and were never read. */
  skipped = 0n;
  /** @type {number[]} */
  unknown = [];
  /** @type {Map<number, bigint>} where each partition ended at the last look */
  #ends = new Map();
  #topicId = "";
  #reader;

  /** @param {Reader} reader */
  constructor(reader) {
    this.#reader = reader;
  }

  async advance() {
    const { id, ranges, unknown } = await this.#reader.survey();
    const first = id !== this.#topicId;
    const ends = first ? new Map() : this.#ends;
    const fresh = ranges.map((range) => {
      const seen = ends.get(range.partition) ?? 0n;
      return seen > range.from ? { ...range, from: seen } : range;
    });
    const { records, rest } = await this.#reader.page(fresh, true, 2);
    ranges.forEach(({ partition, to }) => ends.set(partition, to));
    this.records = [...records, ...(first ? [] : this.records)].slice(0, PAGE_SIZE);
    this.skipped = first ? 0n : this.skipped + offsetsIn(rest);
    this.unknown = unknown;
    this.#ends = ends;
    this.#topicId = id;
  }
}
