import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { createTopic, eventually, numbers } from "./tab.js";

async function storedValues(server, topic) {
  const path = `/v1/topics/${topic}/partitions/0/records?valueFormat=text&maxRecords=10000`;
  const values = [];
  for (let offset = 0; ;) {
    const { records, nextOffset } = await server.call(`${path}&offset=${offset}`);
    if (nextOffset === offset) return values;
    values.push(...records.map(({ value }) => value));
    offset = nextOffset;
  }
}

function seesProducerDeleted(server, writeUrl) {
  const producer = new URL(writeUrl).searchParams.get("producer");
  assert.ok(producer, writeUrl);
  return eventually(() =>
    assert.rejects(server.call(`/v1/producers/${producer}`), /producer-not-found/),
  );
}

export const writeStories = {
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
    await tab.upload(Buffer.from(`\ufeff${lines.join("\r\n")}\r\n\r\n`, "utf16le"), "/id");
    await tab.isTold("Stored 25,000 records.");
    await tab.seesColumn("Key", numbers(24_999, 24_949));
    assert.equal((await storedValues(server, "files"))[24_000], lines[24_000]);

    await tab.upload(Buffer.from(`${'{"id":1}\n'.repeat(10_000)}not JSON`), "/id");
    await tab.sees("Stored 10,000 records, up to line 10,000. The next part was refused");
  },

  async "an upload that is tried again goes on where it stopped"(tab, server) {
    const file = (end) => Buffer.from(`${'{"id":1}\n'.repeat(10_000)}${end}`);
    const choose = (name, buffer) =>
      tab.field("File").setInputFiles({ name, mimeType: "text/plain", buffer });
    await createTopic(server, "resumed", 1);
    await tab.open("topics/resumed");
    await tab.upload(file("not JSON"), "/id");
    await tab.sees("up to line 10,000.");
    await choose("lines.txt", file('{"id":2}'));
    await tab.press("Upload");
    await tab.page.locator("dialog[open]").waitFor({ state: "detached" });
    assert.deepEqual((await storedValues(server, "resumed")).slice(9_999), [
      '{"id":1}',
      '{"id":2}',
    ]);

    await tab.upload(file("not JSON"), "/id");
    await tab.sees("up to line 10,000.");
    await choose("other.txt", Buffer.from([0xff, 0xfe, 0x41]));
    assert.equal(await tab.field("Start at line").inputValue(), "1");
    await tab.press("Upload");
    await tab.sees("starts as UTF-16, but is damaged");
  },

  async "a part whose answer is lost is sent again, and stored once"(tab, server) {
    const lines = numbers(0, 25_000).map(String);
    await createTopic(server, "retried", 1);
    await tab.open("topics/retried");
    const answers = await tab.loseAnswers("*/raw?*", (n) => n === 1 || n === 2);
    await tab.upload(Buffer.from(lines.join("\n")));

    await tab.isTold("Stored 25,000 records.");
    assert.equal(answers.length, 5);
    assert.deepEqual(await storedValues(server, "retried"), lines);
    await seesProducerDeleted(server, answers[0]);
  },

  async "an upload that gave up asking is still stored once when the user goes on"(tab, server) {
    const lines = numbers(0, 25_000).map(String);
    await createTopic(server, "patient", 1);
    await tab.open("topics/patient");
    const answers = await tab.loseAnswers("*/raw?*", (n) => n >= 1 && n <= 5);
    await tab.upload(Buffer.from(lines.join("\n")));
    await tab.sees(/up to line 10,000\. The next part failed\..*may have been written/);
    assert.equal(answers.length, 6);
    assert.ok(await tab.field("Start at line").isDisabled());
    await tab.press("Upload");

    await tab.isTold("Stored 15,000 records.");
    assert.deepEqual(await storedValues(server, "patient"), lines);
  },

  async "a record is stored once if its answer is lost, and can be mended if it is refused"(
    tab,
    server,
  ) {
    await createTopic(server, "once", 1);
    await tab.open("topics/once");
    const answers = await tab.loseAnswers("*/once/records*", (n) => n % 2 === 0);
    await tab.press("Send record");
    await tab.fill({ Value: "1", Partition: "7" });
    await tab.press("Send");
    await tab.front.getByRole("alert").getByText("7").waitFor();
    await tab.fill({ Partition: "0" });
    await tab.press("Send");

    await tab.isTold("Stored in partition 0 at offset 0.");
    assert.equal(answers.length, 4);
    assert.deepEqual(await storedValues(server, "once"), ["1"]);
    await seesProducerDeleted(server, answers[0]);
  },
};
