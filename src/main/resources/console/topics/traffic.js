// Rates, from how far high watermarks move between two looks.
/** @import { TopicSummary } from "../api/types.js" */
import { listAll } from "../api/client.js";
import { distance } from "../ui/format.js";
import { Series } from "../ui/series.js";

/** @typedef {{ name: string, partitionCount: number, records: bigint | null, size: bigint | null, rate: number | null }} TopicRow */

/** An older look says nothing about the present rate. */
const STALE_MS = 60_000;

export class Meter {
  /** @type {{ at: number, written: bigint | null }} */
  #last = { at: 0, written: null };

  /** Per second since the last look, or null if that is not known. @param {bigint | null} written */
  rate(written) {
    const at = performance.now();
    const elapsedMs = at - this.#last.at;
    const added = distance(this.#last.written, written);
    this.#last = { at, written };
    return added === null || added < 0n || elapsedMs > STALE_MS
      ? null
      : (Number(added) * 1000) / elapsedMs;
  }
}

/** @type {Map<string, Meter>} */
let meters = new Map();

/** Records per second in all topics. It outlasts a change of screen. */
export const throughput = new Series();

/** Looks at every topic, with one request for each thousand. @param {AbortSignal} signal @returns {Promise<TopicRow[]>} */
export async function readTraffic(signal) {
  /** @type {TopicSummary[]} */
  const topics = await listAll("topics", signal, { include: "totals" });
  meters = new Map(topics.map(({ name }) => [name, meters.get(name) ?? new Meter()]));
  const rows = topics.map(({ name, partitionCount, totals }) => ({
    name,
    partitionCount,
    records: distance(totals.logStartOffset, totals.highWatermark),
    size: totals.sizeBytes,
    rate: meters.get(name)?.rate(totals.highWatermark) ?? null,
  }));
  const unknown = rows.length > 0 && rows.every(({ rate }) => rate === null);
  throughput.add(unknown ? null : rows.reduce((total, { rate }) => total + (rate ?? 0), 0));
  return rows;
}

export function forgetTraffic() {
  meters.clear();
  throughput.clear();
}
