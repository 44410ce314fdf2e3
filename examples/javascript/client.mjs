#!/usr/bin/env node
// A producer and a consumer for Sluice. docs/clients.md describes them.
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";

const API = (process.env.SLUICE_URL || "http://localhost:8080").replace(/\/+$/, "") + "/v1";
const KEY = process.env.SLUICE_KEY;
let stopping = false;

/** An answer that sending the same request again would not change. */
class Refused extends Error {
  /** @param {{code: string, detail: string}} problem */
  constructor({ code, detail }) {
    super(`${code}: ${detail}`);
    this.code = code;
  }
}

/** @type {(error: unknown, ...codes: string[]) => boolean} */
const refusedWith = (error, ...codes) => error instanceof Refused && codes.includes(error.code);

/** @param {Request} request */
async function send(request) {
  try {
    const response = await fetch(request, { signal: AbortSignal.timeout(30_000) });
    const text = await response.text();
    if (response.ok) return { answer: JSON.parse(text || "null") };
    const { status, headers } = response;
    const problem = headers.get("Content-Type")?.startsWith("application/problem+json")
      ? JSON.parse(text)
      : { code: "http", detail: status, retriable: status >= 500 || status === 429 }; // A proxy.
    return { problem, retryAfter: Number(headers.get("Retry-After")) };
  } catch (error) {
    const detail = String(error instanceof Error && error.cause ? error.cause : error);
    return { problem: { code: "no-answer", detail, retriable: true } };
  }
}

/**
 * Repeats a request until its answer is final. A sequence, cursor or name makes that safe.
 * @type {(method: string, path: string, content?: object) => Promise<any>}
 */
async function call(method, path, content) {
  const headers = new Headers({ "Content-Type": "application/json" });
  if (KEY) headers.set("Authorization", `Bearer ${KEY}`);
  const body = content instanceof Buffer ? content : JSON.stringify(content);
  for (let attempt = 0; ; attempt++) {
    const { answer, problem, retryAfter } = await send(
      new Request(API + path, { method, headers, body }),
    );
    if (!problem) return answer;
    const failure = new Refused(problem);
    if (!problem.retriable || (stopping && attempt >= 4)) throw failure;
    console.error(`Trying again after ${failure.message}`);
    await sleep(retryAfter ? retryAfter * 1000 : 100 * 2 ** Math.min(attempt, 6));
  }
}

/** Yields standard input as it arrives, in whole lines. */
async function* input() {
  let rest = Buffer.alloc(0);
  for await (const chunk of process.stdin) {
    const bytes = Buffer.concat([rest, chunk]);
    const end = bytes.lastIndexOf("\n") + 1;
    yield bytes.subarray(0, end);
    rest = bytes.subarray(end);
  }
  yield rest;
}

/** @type {(topic: string, keyPointer: string) => Promise<void>} */
async function produce(topic, keyPointer) {
  const { producer, epoch, nextSequence } = await call("POST", "/producers", {});
  const query = new URLSearchParams({ split: "lines", keyPointer, producer, epoch });
  const path = `/topics/${encodeURIComponent(topic)}/raw?${query}`;
  let sequence = nextSequence;
  try {
    for await (const lines of input()) {
      if (lines.toString().trim()) await call("POST", `${path}&sequence=${sequence++}`, lines);
    }
  } finally {
    await call("DELETE", `/producers/${producer}`).catch(() => {}); // It expires by itself.
  }
}

/**
 * Your work goes here. If it fails, the batch is not committed.
 * @param {Record<string, string | number | null>} record
 */
function handle(record) {
  const [key, value] = ["key", "value"].map(
    (field) => `${record[`${field}Format`] === "base64" ? "base64:" : ""}${record[field]}`,
  );
  const line = `${record.partition}\t${record.offset}\t${key}\t${value}\n`;
  return new Promise((resolve, reject) => {
    process.stdout.write(line, (error) => (error ? reject(error) : resolve(undefined)));
  });
}

/** @type {(path: string, cursor: string) => Promise<void>} */
async function poll(path, cursor) {
  while (!stopping) {
    const batch = await call("POST", `${path}/poll`, { cursor, waitMs: 1000 });
    cursor = batch.cursor;
    for (const gap of batch.skipped ?? []) console.error("Deleted before it was read:", gap);
    for (const record of batch.records) await handle(record);
    if (batch.records.length || batch.skipped?.length) {
      await call("POST", `${path}/commit`, { cursor }).catch((error) => {
        if (!refusedWith(error, "stale-cursor")) throw error; // After a restart. The next poll rewinds.
      });
    }
  }
}

/** @type {(topic: string, group: string) => Promise<void>} */
async function consume(topic, group) {
  for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => (stopping = true));
  process.stdout.on("error", () => {}); // The write that failed reports it.
  // With a name, a repeated join replaces the first. As text, no number in a value is rounded.
  const options = { group, topics: [topic], name: randomUUID(), valueFormat: "text" };
  while (!stopping) {
    const { id, cursor } = await call("POST", "/consumers", options);
    try {
      await poll(`/consumers/${id}`, cursor);
    } catch (error) {
      if (!refusedWith(error, "consumer-evicted", "consumer-not-found")) throw error;
      console.error(`Joining again after ${error}`);
    } finally {
      await call("DELETE", `/consumers/${id}`).catch(() => {}); // It is gone already, or will time out.
    }
  }
}

const [command, topic, argument, ...surplus] = process.argv.slice(2);
if (!["produce", "consume"].includes(command) || argument === undefined || surplus.length) {
  console.error("Usage: produce TOPIC KEY_POINTER | consume TOPIC GROUP");
  process.exit(2);
}
await (command === "produce" ? produce : consume)(topic, argument).catch((error) => {
  console.error(error.message);
  process.exit(1);
});
