import assert from "node:assert/strict";
import { eventually } from "./tab.js";

export async function storedValues(server, topic) {
  const path = `/v1/topics/${topic}/partitions/0/records?valueFormat=text&maxRecords=10000`;
  const values = [];
  for (let offset = 0; ;) {
    const { records, nextOffset } = await server.call(`${path}&offset=${offset}`);
    if (nextOffset === offset) return values;
    values.push(...records.map(({ value }) => value));
    offset = nextOffset;
  }
}

export function seesProducerDeleted(server, writeUrl) {
  const producer = new URL(writeUrl).searchParams.get("producer");
  assert.ok(producer, writeUrl);
  return eventually(() =>
    assert.rejects(server.call(`/v1/producers/${producer}`), /producer-not-found/),
  );
}
