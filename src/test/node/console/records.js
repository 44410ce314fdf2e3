import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { createTopic, eventually, numbers, produce } from "./tab.js";

const MARKUP = "<img src=x onerror=alert(1)>";

function counting(from, to) {
  return numbers(from, to).map((value) => ({ value }));
}

async function storedValues(server, topic, offset = 0) {
  const path = `/v1/topics/${topic}/partitions/0/records?valueFormat=text&offset=${offset}`;
  return (await server.call(path)).records.map(({ value }) => value);
}

/** The values on every page, by pressing Next to the end. */
async function readAll(tab) {
  const values = [];
  for (;;) {
    await tab.page.locator(".records .summary").waitFor();
    await tab.page.locator("[aria-busy]").waitFor({ state: "detached" });
    values.push(...(await tab.column("Value")));
    const next = tab.button("Next");
    if (await next.isDisabled()) return values;
    await next.click();
  }
}

async function upload(tab, buffer, keyPointer = "") {
  await tab.press("Upload file");
  await tab.field("File").setInputFiles({ name: "lines.txt", mimeType: "text/plain", buffer });
  await tab.fill({ "Key pointer": keyPointer });
  await tab.press("Upload");
}

export const recordStories = {
  async "pages hold each record once, from the newest, an offset or a time"(tab, server) {
    const start = Math.floor(Date.now() / 60_000) * 60_000 - 600_000;
    const records = numbers(0, 130).map((n) => ({
      key: n % 4 ? "Kept (a+b)" : "other",
      value: n,
      partition: n % 10 ? 0 : 1,
      timestamp: start + n * 1000,
    }));
    const sorted = async () => (await readAll(tab)).map(Number).sort((a, b) => a - b);
    await createTopic(server, "paged", 3, records);
    await tab.open("topics/paged");

    assert.deepEqual(await sorted(), numbers(0, 130));
    await tab.fill({ "Start at": "Oldest" });
    assert.deepEqual(await sorted(), numbers(0, 130));
    await tab.press("Previous");
    await tab.sees("50 records · 30 more to read");
    await tab.fill({
      "Start at": "A time",
      "Local time": new Date(start + 125_000).toISOString().slice(0, 19),
    });
    await tab.press("Read");
    await tab.seesColumn("Value", numbers(125, 130));
    await tab.fill({ Partition: "1", "Start at": "An offset", Offset: "11" });
    await tab.press("Read");
    await tab.seesColumn("Value", [110, 120]);
    await tab.fill({ Partition: "All", "Start at": "Newest", Filter: "kept (A+" });
    await tab.press("Read");
    assert.deepEqual(
      await sorted(),
      numbers(0, 130).filter((n) => n % 4),
    );
  },

  async "markup stays text, numbers stay exact, and binary is hex"(tab, server) {
    const json = '{"n":1234567890123456789012345,"total":19.90,"2":[],"1":"a,\\":{"}';
    await createTopic(server, "odd", 1, [
      {
        key: MARKUP,
        value: MARKUP,
        valueFormat: "text",
        headers: [{ key: MARKUP, value: MARKUP }],
      },
      { value: json, valueFormat: "text" },
      { value: "AP9oaQ==", valueFormat: "base64" },
      { key: "gone", value: null },
    ]);
    await tab.open("topics/odd");
    await tab.seesColumn("Value", ["tombstone", "hex00 ff 68 69", json, MARKUP]);

    await tab.press("Open partition 0, offset 0");
    assert.equal(await tab.front.getByText(MARKUP, { exact: true }).count(), 4);
    assert.equal(await tab.page.locator("main img, dialog img").count(), 0);
    await tab.page.keyboard.press("Escape");
    await tab.press("Open partition 0, offset 1");
    assert.equal(
      await tab.front.locator("pre").textContent(),
      '{\n  "n": 1234567890123456789012345,\n  "total": 19.90,\n  "2": [],\n  "1": "a,\\":{"\n}',
    );
    await tab.press("Close");
    await tab.press("Open partition 0, offset 2");
    await tab.sees(/00 ff 68 69 +\.\.hi/);
  },

  async "offsets beyond 2^53 are shown and asked for exactly"(tab, server) {
    const shift = 2n ** 53n + 1n; // No test can write that many, so they are moved on the way.
    await createTopic(server, "long", 1, counting(0, 3));
    await tab.page.route("**/v1/topics/long**", async (route) => {
      const url = route
        .request()
        .url()
        .replace(/(?<=offset=)\d+/, (n) => BigInt(n) - shift);
      const response = await route.fetch({ url });
      const body = (await response.text()).replace(
        /(?<=(?:ffset|Watermark)":)\d+/g,
        (n) => BigInt(n) + shift,
      );
      await route.fulfill({ response, body });
    });
    await tab.open("topics/long");
    await tab.seesColumn("Offset", [shift + 2n, shift + 1n, shift]);
    await tab.fill({ "Start at": "An offset", Offset: String(shift + 2n) });
    await tab.press("Read");

    await tab.seesColumn("Value", [2]);
    await tab.page.unrouteAll({ behavior: "ignoreErrors" });
  },

  async "records of 1 MiB are all listed, and open a portion at a time"(tab, server) {
    const large = (n) => ({ value: [n, ...Array(500_000).fill(0)] });
    await createTopic(server, "large", 1, numbers(0, 4).map(large));
    await tab.open("topics/large");
    await tab.seesColumn("Offset", [3, 2, 1, 0]);
    await tab.press("Open partition 0, offset 3");
    await tab.assertSmall();
    const before = await tab.front.locator("pre").textContent();
    await tab.press("Show more");

    assert.ok((await tab.front.locator("pre").textContent()).length > before.length);
  },

  async "following keeps the newest page, and counts what it skips"(tab, server) {
    await createTopic(server, "live", 1);
    await tab.open("topics/live");
    await tab.press("Follow live");
    await tab.sees("Waiting for records");
    await produce(server, "live", counting(0, 2));
    await tab.seesColumn("Value", [1, 0]);
    await produce(server, "live", counting(2, 50_002));

    await tab.seesColumn("Value", numbers(50_001, 49_951));
    await tab.sees(/^Skipped [\d,]+ records to keep up$/);
    await tab.assertSmall();
    await tab.press("Follow live");
    await tab.sees("Paused");
  },

  async "a record is sent as typed, and its curl command sends the same"(tab, server) {
    const value = '{"total": 19.90, "note": "it\'s $HOME `id` \\\\ é"}';
    await createTopic(server, "sent", 1);
    await tab.open("topics/sent");
    await tab.press("Send record");
    await tab.fill({ Key: "ada", Value: "{", Headers: "trace: a:1" });
    await tab.press("Send");
    await tab.sees("The value is not JSON");
    await tab.fill({ Value: value });
    const command = await tab.curl();
    await tab.press("Send");
    await tab.seesColumn("Key", ["ada"]);
    execFileSync("sh", ["-c", `${command} --fail --silent --noproxy '*'`]);

    await eventually(async () =>
      assert.deepEqual(await storedValues(server, "sent"), [value, value]),
    );
  },

  async "a file goes up in parts, and a refusal says how far it got"(tab, server) {
    const lines = numbers(0, 25_000).map((id) => `{"id":${id},"name":"Zoë 😀"}`);
    await createTopic(server, "files", 1);
    await tab.open("topics/files");
    await upload(tab, Buffer.from(`\ufeff${lines.join("\r\n")}\r\n\r\n`, "utf16le"), "/id");
    await tab.isTold("Stored 25,000 records.");
    await tab.seesColumn("Key", numbers(24_999, 24_949));
    assert.equal((await storedValues(server, "files", 24_000))[0], lines[24_000]);

    await upload(tab, Buffer.from(`${'{"id":1}\n'.repeat(10_000)}not JSON`), "/id");
    await tab.sees("Stored 10,000 records, up to line 10,000.");
  },

  async "an upload that is tried again goes on where it stopped"(tab, server) {
    const file = (end) => Buffer.from(`${'{"id":1}\n'.repeat(10_000)}${end}`);
    const choose = (name, buffer) =>
      tab.field("File").setInputFiles({ name, mimeType: "text/plain", buffer });
    await createTopic(server, "resumed", 1);
    await tab.open("topics/resumed");
    await upload(tab, file("not JSON"), "/id");
    await tab.sees("up to line 10,000.");
    await choose("lines.txt", file('{"id":2}'));
    await tab.press("Upload");
    await tab.page.locator("dialog[open]").waitFor({ state: "detached" });
    assert.deepEqual(await storedValues(server, "resumed", 9_999), ['{"id":1}', '{"id":2}']);

    await upload(tab, file("not JSON"), "/id");
    await tab.sees("up to line 10,000.");
    await choose("other.txt", Buffer.from([0xff, 0xfe, 0x41]));
    assert.equal(await tab.field("Start at line").inputValue(), "1");
    await tab.press("Upload");
    await tab.sees("starts as UTF-16, but is damaged");
  },
};
