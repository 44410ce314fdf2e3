import assert from "node:assert/strict";
import { once } from "node:events";
import { test } from "node:test";
import { EventSource } from "eventsource";
import { Server } from "./server.js";

const PARTITIONS = 3;
const ROUND = 300;

test("an EventSource follows a topic through kill -9", { timeout: 180_000 }, async (t) => {
  const server = await Server.start(t);
  await server.call("/v1/topics", { name: "orders", partitions: PARTITIONS });
  // The stream starts at the end, so this record must never arrive.
  await server.call("/v1/topics/orders/records", { records: [{ value: "too early" }] });

  const written = [];
  async function produceRound() {
    const values = Array.from({ length: ROUND }, (_, i) => written.length + i);
    const records = values.map((value) => ({ value }));
    const { offsets } = await server.call("/v1/topics/orders/records", { records });
    written.push(...offsets.map((place, i) => ({ ...place, value: values[i] })));
  }

  // Holds a reconnect back until records have been written that only a resume can find.
  let mayConnect = Promise.resolve();
  const source = new EventSource(`${server.url}/v1/topics/orders/stream`, {
    fetch: (url, init) => mayConnect.then(() => fetch(url, init)),
  });
  t.after(() => source.close());
  const received = [];
  source.addEventListener("message", (event) => {
    const { partition, offset, value } = JSON.parse(event.data);
    received.push({ partition, offset, value });
  });
  async function receive(count) {
    while (received.length < count) {
      await once(source, "message", { signal: t.signal });
    }
  }

  await once(source, "open");
  await produceRound();
  await receive(ROUND);

  let release;
  mayConnect = new Promise((resolve) => (release = resolve));
  await produceRound();
  await server.kill();
  await server.restart();
  await produceRound();
  release();
  await receive(written.length);
  await produceRound();
  await receive(written.length);

  for (let partition = 0; partition < PARTITIONS; partition++) {
    const inPartition = (record) => record.partition === partition;
    assert.deepEqual(received.filter(inPartition), written.filter(inPartition));
  }
});
