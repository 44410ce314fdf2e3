/** @import { Call } from "../api/client.js" */
import { send } from "../api/client.js";
import { curlButton } from "../ui/copy.js";
import { openDialog } from "../ui/dialog.js";
import { button, fill, h } from "../ui/dom.js";
import { count, plural } from "../ui/format.js";
import { field, form, submitButton } from "../ui/forms.js";
import { messageOf, toast } from "../ui/notices.js";
import { batches } from "./lines.js";

/**
 * Sends a file in parts, one after the other, and says how that ended.
 * @param {Call} call for the whole file
 * @param {(records: number, progress: number) => void} report
 * @param {() => boolean} wanted is asked before each part
 */
async function upload(call, report, wanted) {
  let lines = 0;
  let records = 0;
  try {
    for await (const batch of batches(call.file ?? new Blob())) {
      if (!wanted())
        return `Stopped after line ${count(lines)}. Stored ${plural(records, "record")}.`;
      if (!batch.blank) records += (await send({ ...call, file: batch.body })).offsets.length;
      lines += batch.lines;
      report(records, batch.progress);
    }
  } catch (error) {
    if (!records) throw error;
    const stored = `Stored ${plural(records, "record")}, up to line ${count(lines)}.`;
    throw new Error(
      `${stored} The next part failed, counting its lines from there: ${messageOf(error)}`,
      { cause: error },
    );
  }
  if (!records) throw new Error("The file has no lines that are not blank.");
  return `Stored ${plural(records, "record")}.`;
}

/** @param {string} topic @param {() => void} written */
export function askToUpload(topic, written) {
  const file = h("input", { type: "file", required: true });
  const pointer = h("input", { placeholder: "/id", autocomplete: "off" });
  const bar = h("progress", { ariaLabel: "Upload", hidden: true });
  const status = h("p", { className: "muted", role: "status" });

  /** @returns {Call} */
  const call = () => ({
    method: "POST",
    path: `v1/topics/${topic}/raw`,
    query: { split: "lines", keyPointer: pointer.value || undefined },
    file: file.files?.[0],
  });

  /** @param {number} records @param {number} progress */
  function report(records, progress) {
    Object.assign(bar, { hidden: false, value: progress });
    fill(status, `${plural(records, "record")} stored`);
  }

  async function submit() {
    report(0, 0);
    try {
      toast(await upload(call(), report, () => dialog.open));
      dialog.close();
    } catch (error) {
      if (!dialog.open) toast(messageOf(error));
      throw error;
    } finally {
      written();
    }
  }

  const content = [
    field(
      "File",
      file,
      "Each line that is not blank becomes a record. UTF-8 or UTF-16, of any size.",
    ),
    field("Key pointer", pointer, "Optional. Where the key is in each line of JSON."),
    bar,
    status,
  ];
  const buttons = [
    curlButton(call),
    button("Cancel", () => dialog.close()),
    submitButton("Upload"),
  ];
  const dialog = openDialog(`Upload a file to ${topic}`, form(submit, content, buttons));
}
