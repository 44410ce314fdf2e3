#!/usr/bin/env python3
"""Runs billing.py against target/sluice.jar, kills it with -9, and checks what it wrote."""

import json
import random
import re
import subprocess
import sys
import tempfile
import time
import unittest
import urllib.request
from collections.abc import Callable
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
JAR = HERE.parents[1] / "target" / "sluice.jar"
ORDERS = 30_000
KILLS = 8


def order(number: int) -> dict[str, int]:
    return {"id": number, "quantity": number, "unitCents": 3}


class BillingTest(unittest.TestCase):
    url: str

    @classmethod
    def setUpClass(cls) -> None:
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        log = Path(folder.name, "server.log")
        with log.open("w") as output:
            java = ["java", f"-Djava.io.tmpdir={folder.name}", "-jar", str(JAR)]
            server = subprocess.Popen([*java, "--server.port=0"], cwd=folder.name, stdout=output)
        cls.addClassCleanup(server.wait)
        cls.addClassCleanup(server.kill)
        deadline = time.monotonic() + 120
        while not (listening := re.search(r"listening on (http://\S+)\s", log.read_text())):
            if server.poll() is not None or time.monotonic() > deadline:
                raise AssertionError(f"{JAR} did not start: {log.read_text()}")
            time.sleep(0.1)
        cls.url = listening[1]

    def setUp(self) -> None:
        for topic, partitions in ("orders", 3), ("invoices", 1), ("bad-orders", 1):
            self.call("/topics", {"name": topic, "partitions": partitions})
            self.addCleanup(self.call, f"/topics/{topic}", method="DELETE")
        self.call("/groups/billing/offsets", {"topic": "orders", "to": "earliest"}, method="PUT")
        self.addCleanup(self.remove_members)

    def test_each_order_is_billed_once_however_often_the_program_is_killed(self) -> None:
        records = [{"key": f"customer-{n % 7}", "value": order(n)} for n in range(ORDERS)]
        self.call("/topics/orders/records", {"records": records})

        delays = random.Random(1)
        for _ in range(KILLS):
            billed = self.billed()
            program = self.start()
            self.wait_until(lambda: self.billed() > billed, program)
            time.sleep(delays.uniform(0, 0.02))
            program.kill()
            program.wait()
        self.assertLess(self.billed(), ORDERS, "every kill must interrupt work")
        self.wait_until(lambda: self.call("/groups/billing")["lag"] == 0, self.start())

        # The sort is stable, so this compares the order within each key too.
        invoices = sorted(self.read("invoices"), key=lambda record: record[0])
        expected = [
            (f"customer-{customer}", {"order": n, "cents": 3 * n})
            for customer in range(7)
            for n in range(customer, ORDERS, 7)
        ]
        self.assertEqual(len(invoices), len(expected))
        for invoice, wanted in zip(invoices, expected, strict=True):
            self.assertEqual(invoice, wanted)

    def test_what_cannot_be_billed_is_noted_and_blocks_nothing(self) -> None:
        self.call("/topics/orders/records", {"records": [{"value": order(0), "partition": 0}]})
        self.call("/topics/orders/partitions/0/records?before=1", method="DELETE")
        bad = [
            None,
            "no order",
            "[" * 100_000,
            '{"id": 1e999, "quantity": 1, "unitCents": 1}',
            '{"id": 1, "quantity": true, "unitCents": 1}',
            '{"id": 1, "quantity": ' + "9" * 5000 + ', "unitCents": 1}',
        ]
        records = [{"value": text, "valueFormat": "text", "partition": 0} for text in bad]
        good = {"key": "/w==", "keyFormat": "base64", "value": order(5), "partition": 0}
        self.call("/topics/orders/records", {"records": [*records, good]})

        self.wait_until(lambda: self.billed() > 0, self.start())

        self.assertEqual(self.read("invoices"), [("/w==", {"order": 5, "cents": 15})])
        self.assertEqual(
            [note for _, note in self.read("bad-orders")],
            [{"topic": "orders", "partition": 0, "from": 0, "to": 1}]
            + [{"partition": 0, "offset": 1 + n} for n in range(len(bad))],
        )

    def test_an_evicted_run_joins_again_unless_a_newer_one_has_its_name(self) -> None:
        program = self.start(stderr=subprocess.PIPE)
        self.wait_until(self.members, program)
        self.call(f"/consumers/{self.members()[0]}", method="DELETE")
        self.wait_until(self.members, program)

        self.call("/producers", {"name": "billing-1"})
        self.call(f"/consumers/{self.members()[0]}", method="DELETE")

        self.assertIn(b"producer-fenced", program.communicate(timeout=30)[1])
        self.assertEqual(self.members(), [])

    def start(self, **options: Any) -> subprocess.Popen[bytes]:
        command = [sys.executable, str(HERE / "billing.py"), "--url", self.url]
        program = subprocess.Popen(command, **options)
        self.addCleanup(program.wait)
        self.addCleanup(program.kill)
        return program

    def wait_until(self, condition: Callable[[], object], program: subprocess.Popen[bytes]) -> None:
        deadline = time.monotonic() + 120
        while not condition():
            self.assertIsNone(program.poll(), "billing.py ended by itself")
            self.assertLess(time.monotonic(), deadline, "billing.py is stuck")
            time.sleep(0.01)

    def members(self) -> list[str]:
        return [member["id"] for member in self.call("/groups/billing")["members"]]

    def remove_members(self) -> None:
        for member in self.members():
            self.call(f"/consumers/{member}", method="DELETE")

    def billed(self) -> int:
        return int(self.call("/topics/invoices/partitions/0")["highWatermark"])

    def read(self, topic: str) -> list[tuple[str, Any]]:
        page = self.call(f"/topics/{topic}/partitions/0/records?maxRecords=100000&maxBytes=9999999")
        self.assertEqual(page["nextOffset"], page["highWatermark"])
        return [(record["key"], record["value"]) for record in page["records"]]

    def call(self, path: str, body: object = None, method: str | None = None) -> Any:
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(f"{self.url}/v1{path}", data, method=method)
        with urllib.request.urlopen(request, timeout=30) as response:
            return json.loads(response.read() or "null")


if __name__ == "__main__":
    unittest.main()
