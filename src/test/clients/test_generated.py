"""Runs the commands of docs/clients.md that generate clients and use them."""

import json
import os
import re
import subprocess
import unittest
from typing import Any

import server
from server import KEY, ROOT, call, stored


def run_section(heading: str) -> str:
    """Runs the first block of shell commands under a heading, and returns its output."""
    page = (ROOT / "docs" / "clients.md").read_text(encoding="utf-8")
    block = re.search(rf"^#+ {heading}\n.*?^```sh\n(.*?)^```", page, re.MULTILINE | re.DOTALL)
    assert block, f"docs/clients.md has no commands under {heading}"
    variables = {
        "SLUICE_URL": server.url(),
        "SLUICE_KEY": KEY,
        "JAVA_TOOL_OPTIONS": "-XX:TieredStopAtLevel=1",
    }
    done = subprocess.run(
        ["bash", "-ec", block[1]],
        cwd=ROOT,
        env=os.environ | variables,
        capture_output=True,
        encoding="utf-8",
        timeout=600,
        check=False,
    )
    assert done.returncode == 0, f"{block[1]}\n{done.stdout[-4000:]}\n{done.stderr[-4000:]}"
    return done.stdout


class GeneratedClients(unittest.TestCase):
    @classmethod
    def setUpClass(cls) -> None:
        run_section("Generating a client")

    def test_python(self) -> None:
        self.assert_round_trip(run_section("Python"), "from-python", 9007199254740993)

    def test_typescript(self) -> None:
        self.assert_round_trip(run_section("TypeScript"), "from-typescript", 42)

    def assert_round_trip(self, output: str, topic: str, integer: int) -> None:
        values = [{"total": 19.9, "note": None}, [1, None], "Zoë", integer, 0.5, False, "", {}]
        expected: list[Any] = [[n, "ada", value] for n, value in enumerate([*values, None, None])]
        printed = [json.loads(line) for line in output.splitlines() if re.match(r"\[\d+,", line)]
        # As text, since False == 0 in Python.
        self.assertEqual(json.dumps(printed), json.dumps(expected))
        texts = [record["value"] for record in stored(topic)]
        self.assertEqual(json.dumps([json.loads(text) for text in texts[:-2]]), json.dumps(values))
        self.assertEqual(texts[-2:], [None, None], "tombstones")
        group = call("GET", f"/groups/{topic}")
        self.assertEqual((group["offsets"][0]["committed"], group["members"]), (len(expected), []))
