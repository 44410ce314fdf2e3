// Creates a topic, produces, polls and commits, with the client that docs/clients.md generates.
import { Configuration, ConsumersApi, type NewRecord, ProduceApi, TopicsApi } from "./sluice";

const configuration = new Configuration({
  basePath: process.env.SLUICE_URL ?? "http://localhost:8080",
  accessToken: process.env.SLUICE_KEY,
});
const values = [{ total: 19.9, note: null }, [1, null], "Zoë", 42, 0.5, false, "", {}];
const records: NewRecord[] = values.map((value) => ({ key: "ada", value }));
records.push({ key: "ada", value: null }, { key: "ada", tombstone: true });

async function main(topic: string) {
  await new TopicsApi(configuration).createTopic({
    createTopicRequest: { name: topic, partitions: 1 },
  });
  await new ProduceApi(configuration).produce({ topic, produceRequest: { records } });

  const consumers = new ConsumersApi(configuration);
  const consumer = await consumers.createConsumer({
    createConsumerRequest: { group: topic, topics: [topic] },
  });
  const id = consumer.id;
  let cursor = consumer.cursor;
  for (let received = 0; received < records.length;) {
    const batch = await consumers.poll({ id, pollRequest: { cursor } });
    cursor = batch.cursor;
    received += batch.records.length;
    for (const { offset, key, value } of batch.records)
      console.log(JSON.stringify([offset, key, value]));
    await consumers.commit({ id, commitRequest: { cursor } });
  }
  await consumers.deleteConsumer({ id });
}

main(process.argv[2]);
