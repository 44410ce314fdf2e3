import assert from "node:assert/strict";
import { on } from "node:events";
import { test } from "node:test";
import { promisify } from "node:util";
import KafkaRest from "kafka-rest";
import { Server } from "./server.js";

/** Calls one of the client's methods, all of which take a callback last. */
function call(target, method, ...args) {
  return promisify(target[method]).apply(target, args);
}

/** Joins the group, reads so many records, commits and leaves. */
async function consume(kafka, count) {
  const options = {
    format: "binary",
    "auto.offset.reset": "smallest",
    "auto.commit.enable": "false",
  };
  const instance = await call(kafka.consumer("billing"), "join", options);
  const received = [];
  for await (const [records] of on(instance.subscribe("orders"), "data")) {
    received.push(...records.map(({ key, value }) => [key?.toString() ?? null, value.toString()]));
    if (received.length >= count) {
      break;
    }
  }
  await call(instance, "commit");
  await call(instance, "shutdown");
  return received;
}

test("kafka-rest lists, produces, consumes and commits", { timeout: 180_000 }, async (t) => {
  const server = await Server.start(t);
  await server.call("/v1/topics", { name: "orders" });
  const kafka = new KafkaRest({ url: server.url });

  const topics = await call(kafka.topics, "list");
  assert.deepEqual(
    topics.map(({ name }) => name),
    ["orders"],
  );
  assert.equal((await call(kafka.topic("orders").partitions, "list")).length, 1);
  await assert.rejects(call(kafka.topic("missing"), "get"), { status: 404 });

  const { offsets } = await call(kafka.topic("orders"), "produce", "first", {
    key: "user-7",
    value: "déjà",
  });
  assert.deepEqual(
    offsets.map(({ offset }) => offset),
    [0, 1],
  );
  const { records } = await server.call("/v1/topics/orders/partitions/0/records?valueFormat=text");
  assert.deepEqual(
    records.map(({ value }) => value),
    ["first", "déjà"],
  );

  assert.deepEqual(await consume(kafka, 2), [
    [null, "first"],
    ["user-7", "déjà"],
  ]);
  assert.equal((await server.call("/v1/groups/billing")).offsets[0].committed, 2);

  await server.call("/v1/topics/orders/records", { records: [{ value: 3 }] });
  assert.deepEqual(await consume(kafka, 1), [[null, "3"]]);
});
