import { setTimeout as pause } from "node:timers/promises";
import { isMainThread, parentPort, Worker, workerData } from "node:worker_threads";

const BATCH_RECORDS = 1000;
const RECORD_BYTES = 100;
const CONNECTIONS = 8;

/**
 * Writes to a topic at a steady rate, from a thread of its own so that nothing else holds it up.
 * @param {string} topicUrl
 * @param {number} perSecond
 */
export function startLoad(topicUrl, perSecond) {
  const written = new Int32Array(new SharedArrayBuffer(4));
  const worker = new Worker(new URL(import.meta.url), {
    workerData: { topicUrl, perSecond, written },
  });
  let failure;
  worker.on("error", (error) => (failure = error));
  const ended = new Promise((resolve) => worker.on("exit", resolve));
  return {
    /** How many records the server has confirmed. */
    written: () => Atomics.load(written, 0),
    async stop() {
      worker.postMessage("stop");
      await ended;
      if (failure) throw failure;
    },
  };
}

async function write({ topicUrl, perSecond, written }) {
  const began = performance.now();
  let batches = 0;
  let stopped = false;
  parentPort.once("message", () => (stopped = true));

  async function writeInTurn() {
    while (!stopped) {
      const first = batches++ * BATCH_RECORDS;
      await pause(Math.max(0, began + (first / perSecond) * 1000 - performance.now()));
      const lines = Array.from(
        { length: BATCH_RECORDS },
        (_, i) => `${`{"id":${first + i},"text":"`.padEnd(RECORD_BYTES - 2, "x")}"}`,
      );
      const response = await fetch(`${topicUrl}/raw?split=lines`, {
        method: "POST",
        body: lines.join("\n"),
      });
      const answer = await response.text();
      if (!response.ok) throw new Error(`The load was answered with ${answer}`);
      Atomics.add(written, 0, BATCH_RECORDS);
    }
  }

  await Promise.all(Array.from({ length: CONNECTIONS }, writeInTurn));
}

if (!isMainThread) await write(workerData);
