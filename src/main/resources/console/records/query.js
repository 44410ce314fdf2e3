/** @import { Call } from "../api/client.js" */
/** @import { StoredRecord, Topic } from "../api/types.js" */
import { curlButton } from "../ui/copy.js";
import { h } from "../ui/dom.js";
import {
  field,
  reveal,
  select,
  submitButton,
  timeInput,
  timeOf,
  wholeInput,
  wholeOf,
} from "../ui/forms.js";
import { readCall } from "./reader.js";

/** Reading all partitions takes a request for each, so a wider topic is read one at a time. */
const MOST_PARTITIONS_AT_ONCE = 100;

/**
 * @typedef {object} Query
 * @property {string} start `newest`, `oldest`, `offset` or `time`
 * @property {number} [partition]
 * @property {bigint} [offset]
 * @property {string} [time]
 * @property {((record: StoredRecord) => boolean) | null} matches
 */

/** Finds text in a key, a value or a header, in any letter case. @param {string} text @returns {Query["matches"]} */
function matcher(text) {
  if (!text) return null;
  const pattern = new RegExp(text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "iu");
  /** @param {string | null | undefined} sent @param {string} [format] */
  const has = (sent, format) => sent != null && format !== "base64" && pattern.test(sent);
  return (record) =>
    has(record.key, record.keyFormat) ||
    has(record.value, record.valueFormat) ||
    (record.headers ?? []).some((header) => has(header.key) || has(header.value, header.format));
}

/** The nearest single request: a read of one partition, or else the stream. @param {string} topic @param {Query} query @returns {Call} */
function callFor(topic, { start, partition, offset, time }) {
  if (start === "offset" || (start !== "newest" && partition !== undefined)) {
    return readCall(topic, partition ?? 0, { offset, time });
  }
  return {
    path: `v1/topics/${topic}/stream`,
    query: { partition, from: start === "oldest" ? "earliest" : time },
  };
}

/** The form that says what to read. @param {Topic} topic @param {HTMLElement} follow @param {() => void} changed */
export function queryForm({ name, partitionCount }, follow, changed) {
  const wide = partitionCount > MOST_PARTITIONS_AT_ONCE;
  const numbers = Array.from({ length: wide ? 0 : partitionCount }, (_, i) =>
    h("option", {}, String(i)),
  );
  const partition = wide
    ? h("input", {
        type: "number",
        min: "0",
        max: String(partitionCount - 1),
        value: "0",
        required: true,
      })
    : h("select", {}, h("option", { value: "" }, "All"), numbers);
  const start = select({ newest: "Newest", oldest: "Oldest", offset: "An offset", time: "A time" });
  const offset = wholeInput({ required: true, value: "0", size: 12 });
  const time = timeInput();
  const filter = h("input", { type: "search", placeholder: "Text in a key, value or header" });

  /** @returns {Query} */
  const query = () => ({
    start: start.value,
    partition: partition.value ? Number(partition.value) : undefined,
    offset: start.value === "offset" ? wholeOf(offset) : undefined,
    time: start.value === "time" ? timeOf(time) : undefined,
    matches: matcher(filter.value),
  });

  const node = h(
    "form",
    { className: "query" },
    field("Partition", partition),
    field("Start at", start),
    field("Offset", offset),
    field("Local time", time),
    field("Filter", filter),
    h(
      "div",
      { className: "actions" },
      submitButton("Read", ""),
      follow,
      curlButton(() => callFor(name, query())),
    ),
  );

  function adapt() {
    reveal(offset, start.value === "offset");
    reveal(time, start.value === "time");
  }

  partition.onchange = start.onchange = () => {
    adapt();
    if (node.checkValidity()) changed();
  };
  node.onsubmit = (event) => {
    event.preventDefault();
    changed();
  };
  adapt();
  return {
    node,
    /** Null while the form is incomplete. */
    query: () => (node.checkValidity() ? query() : null),
    startAtNewest() {
      start.value = "newest";
      adapt();
    },
  };
}
