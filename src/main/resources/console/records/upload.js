/** @import { Call } from "../api/client.js" */
/** @import { Writer } from "../api/writer.js" */
import { Problem } from "../api/client.js";
import { fill, h } from "../ui/dom.js";
import { count, plural } from "../ui/format.js";
import { field, wholeInput } from "../ui/forms.js";
import { messageOf } from "../ui/notices.js";
import { batches } from "./lines.js";
import { askToWrite } from "./write-dialog.js";

/**
 * Sends a file in parts, one after the other, and says how that ended.
 * @param {Writer} writer
 * @param {Call} call for the whole file
 * @param {number} skip how many lines to pass over
 * @param {(records: number, progress: number, lines: number) => void} report
 * @param {() => boolean} wanted is asked before each part
 */
async function upload(writer, call, skip, report, wanted) {
  let lines = 0;
  let records = 0;
  try {
    for await (const batch of batches(call.file ?? new Blob(), skip)) {
      if (!wanted())
        return `Stopped after line ${count(lines)}. Stored ${plural(records, "record")}.`;
      if (batch.body) records += (await writer.write({ ...call, file: batch.body })).offsets.length;
      lines += batch.lines;
      report(records, batch.progress, lines);
    }
  } catch (error) {
    if (!lines) throw error;
    const stored = `Stored ${plural(records, "record")}, up to line ${count(lines)}.`;
    const failed =
      error instanceof Problem && error.status < 500
        ? "The next part was refused, counting its lines from there:"
        : "The next part failed.";
    throw new Error(`${stored} ${failed} ${messageOf(error)}`, { cause: error });
  }
  if (!records) throw new Error(`From line ${count(skip + 1)} on, the file is blank.`);
  return `Stored ${plural(records, "record")}.`;
}

/** @param {string} topic @param {() => void} written */
export function askToUpload(topic, written) {
  const file = h("input", { type: "file", required: true });
  const pointer = h("input", { placeholder: "/id", autocomplete: "off" });
  const first = wholeInput({ required: true, value: "1", pattern: "[1-9][0-9]{0,14}" });
  const bar = h("progress", { ariaLabel: "Upload", hidden: true });
  const status = h("p", { className: "muted", role: "status" });

  /** @returns {Call} */
  const call = () => ({
    method: "POST",
    path: `v1/topics/${topic}/raw`,
    query: { split: "lines", keyPointer: pointer.value || undefined },
    file: file.files?.[0],
  });

  // The same file, mended, goes on where it stopped. Another one starts at its beginning.
  let begun = "";
  file.onchange = () => {
    if (begun && file.files?.[0]?.name !== begun) first.value = "1";
  };

  /** @param {number} records @param {number} progress @param {number} lines */
  function report(records, progress, lines) {
    if (records) first.value = String(lines + 1);
    Object.assign(bar, { hidden: false, value: progress });
    fill(status, `${plural(records, "record")} stored`);
  }

  /** @param {Writer} writer @param {() => boolean} wanted */
  function write(writer, wanted) {
    begun = file.files?.[0]?.name ?? "";
    report(0, 0, 0);
    return upload(writer, call(), Number(first.value) - 1, report, wanted);
  }

  function curl() {
    if (first.value !== "1") throw new Error("curl sends the whole file, from line 1.");
    return call();
  }

  const content = [
    field(
      "File",
      file,
      "Each line that is not blank becomes a record. UTF-8 or UTF-16, of any size.",
    ),
    field("Key pointer", pointer, "Optional. Where the key is in each line of JSON."),
    field("Start at line", first, "Moves on as lines are stored, so a retry leaves them out."),
    bar,
    status,
  ];
  askToWrite({ title: `Upload a file to ${topic}`, content, verb: "Upload", curl, write, written });
}
