#!/usr/bin/env python3
"""Turns each order into exactly one invoice, however often this program is killed.

It keeps nothing on disk. Each transaction writes a batch of invoices together with the
position in the orders, so the two never disagree.
"""

import argparse
import http.client
import json
import sys
import time
import urllib.error
import urllib.request
from typing import Any

Json = dict[str, Any]


class Refused(Exception):
    """An answer that sending the same request again would not change."""

    def __init__(self, problem: Json) -> None:
        super().__init__(f"{problem['code']}: {problem['detail']}")
        self.code: str = problem["code"]


def post(url: str, body: Json) -> Json:
    """Sends the same bytes until there is a final answer.

    That is safe even if a lost attempt took effect: the server recognises a poll by its
    cursor and a transaction by its sequence.
    """
    headers = {"Content-Type": "application/json"}
    request = urllib.request.Request(url, json.dumps(body).encode(), headers)
    while True:
        try:
            try:
                with urllib.request.urlopen(request, timeout=30) as response:
                    answer: Json = json.load(response)
                    return answer
            except urllib.error.HTTPError as error:
                if error.headers.get_content_type() != "application/problem+json":
                    raise  # A load balancer spoke, not Sluice.
                problem = json.load(error)
                if not problem["retriable"]:
                    raise Refused(problem) from None
                raise
        except (OSError, http.client.HTTPException) as error:
            print(f"Trying {url} again: {error}", file=sys.stderr)
            time.sleep(1)


def invoice(text: str) -> Json:
    """The invoice for one order. Raises ValueError if the text is not an order."""
    match json.loads(text):
        case {"id": order, "quantity": quantity, "unitCents": cents}:
            if all(type(n) is int and 0 <= n < 2**63 for n in (order, quantity, cents)):
                return {"order": order, "cents": quantity * cents}
    raise ValueError("An order needs id, quantity and unitCents, as whole numbers")


def transform(batch: Json) -> list[Json]:
    """The writes for a poll. What cannot be billed is noted, so that it cannot block the rest."""
    invoices = []
    # Retention can delete orders before they are read.
    notes = [{"value": gap} for gap in batch.get("skipped", [])]
    for record in batch["records"]:
        try:
            value = invoice(record["value"] or "")
            invoices.append({"key": record["key"], "value": value})
        except (ValueError, RecursionError):
            notes.append({"value": {"partition": record["partition"], "offset": record["offset"]}})
    return [
        {"topic": "invoices", "records": invoices, "keyFormat": "base64"},
        {"topic": "bad-orders", "records": notes},
    ]


class Producer:
    """Numbers transactions. Opening a name fences an earlier run, even a request on its way."""

    def __init__(self, api: str, name: str) -> None:
        opened = post(f"{api}/producers", {"name": name})
        self.url = f"{api}/transactions?producer={name}&epoch={opened['epoch']}"
        self.sequence: int = opened["nextSequence"]

    def transact(self, body: Json) -> None:
        post(f"{self.url}&sequence={self.sequence}", body)
        self.sequence += 1  # A refused request does not use up its number.


def bill(api: str, producer: Producer, consumer: Json) -> None:
    url, cursor = f"{api}/consumers/{consumer['id']}", consumer["cursor"]
    while True:
        batch = post(f"{url}/poll", {"cursor": cursor, "maxRecords": 100})
        cursor = batch["cursor"]
        if not batch["records"] and not batch.get("skipped"):
            continue
        commit = {"consumer": consumer["id"], "cursor": cursor}
        try:
            producer.transact({"writes": transform(batch), "commit": commit})
        except Refused as refusal:
            if refusal.code != "stale-cursor":
                raise
            # Nothing was written, and the batch may be another member's by now.
            cursor = post(f"{url}/seek", {"to": "committed"})["cursor"]


def run(api: str, name: str) -> None:
    producer = Producer(api, name)
    # Under the same name, a consumer takes over the earlier one's partitions at once.
    options = {"group": "billing", "name": name, "topics": ["orders"]}
    # Keys pass through as bytes. Values come as text, so that each is parsed by itself.
    formats = {"keyFormat": "base64", "valueFormat": "text"}
    while True:
        try:
            bill(api, producer, post(f"{api}/consumers", options | formats))
        except Refused as refusal:
            if refusal.code not in ("consumer-evicted", "consumer-not-found"):
                raise
        # If a newer run has the name, this is refused, and that run keeps its partitions.
        producer.transact({"writes": []})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--url", default="http://localhost:8080", help="where Sluice listens")
    parser.add_argument("--name", default="billing-1", help="one for each running copy")
    arguments = parser.parse_args()
    try:
        run(arguments.url.rstrip("/") + "/v1", arguments.name)
    except Refused as refusal:
        sys.exit(str(refusal))
    except KeyboardInterrupt:
        sys.exit(130)
