"""Creates a topic, produces, polls and commits, with the client that docs/clients.md generates."""

import json
import os
import sys

import sluice

topic = sys.argv[1]
configuration = sluice.Configuration(
    host=os.environ.get("SLUICE_URL", "http://localhost:8080"),
    access_token=os.environ.get("SLUICE_KEY"),
)
values = [{"total": 19.9, "note": None}, [1, None], "Zoë", 9007199254740993, 0.5, False, "", {}]
records = [sluice.NewRecord(key="ada", value=value) for value in values]
records += [sluice.NewRecord(key="ada", value=None), sluice.NewRecord(key="ada", tombstone=True)]

with sluice.ApiClient(configuration) as client:
    sluice.TopicsApi(client).create_topic(sluice.CreateTopicRequest(name=topic, partitions=1))
    sluice.ProduceApi(client).produce(topic, sluice.ProduceRequest(records=records))

    consumers = sluice.ConsumersApi(client)
    consumer = consumers.create_consumer(sluice.CreateConsumerRequest(group=topic, topics=[topic]))
    cursor, received = consumer.cursor, 0
    while received < len(records):
        batch = consumers.poll(consumer.id, sluice.PollRequest(cursor=cursor))
        cursor, received = batch.cursor, received + len(batch.records)
        for record in batch.records:
            print(json.dumps([record.offset, record.key, record.value]))
        consumers.commit(consumer.id, sluice.CommitRequest(cursor=cursor))
    consumers.delete_consumer(consumer.id)
