/** @import { Topic } from "../api/types.js" */
/** @import { Tab } from "./topic.js" */
import { needing } from "../api/session.js";
import { ask, askToDelete } from "../ui/ask.js";
import { button, fill, h } from "../ui/dom.js";
import { field, form, submitButton, wholeInput, wholeOf } from "../ui/forms.js";
import { card } from "../ui/layout.js";
import { notice, toast } from "../ui/notices.js";

/** @type {Record<string, string>} */
const HINTS = {
  "cleanup.policy": "delete, compact or compact,delete",
  "compression.type": "producer, uncompressed, gzip, lz4 or zstd",
  "delete.retention.ms": "How long compaction keeps a tombstone",
  "index.interval.bytes": "Bytes of log between index entries",
  "max.message.bytes": "The largest record",
  "message.timestamp.type": "CreateTime or LogAppendTime",
  "min.cleanable.dirty.ratio": "The uncompacted share that starts compaction",
  "min.insync.replicas": "Replicas that acks=all needs",
  "retention.bytes": "The size of each partition, or -1 for no limit",
  "retention.ms": "How long records are kept, or -1 for ever",
  "segment.bytes": "The size at which a new segment starts",
  "segment.ms": "The age at which a new segment starts",
};

/**
 * @param {Topic} topic
 * @param {bigint | undefined} partitions the new number, if it changes
 * @param {[string, string][]} changes an empty value stands for the default
 * @param {(topic: Topic) => void} saved
 */
function askToChange(topic, partitions, changes, saved) {
  const lines = changes.map(
    ([name, value]) => `${name}: ${topic.config[name]} → ${value || "default"}`,
  );
  if (partitions !== undefined)
    lines.unshift(`partitions: ${topic.partitionCount} → ${partitions}`);
  if (!lines.length) throw new Error("Nothing has been changed.");
  const mayDelete = changes.some(([name]) => /retention|cleanup/.test(name));
  ask({
    title: `Change ${topic.name}?`,
    content: [
      h(
        "ul",
        { className: "changes" },
        lines.map((line) => h("li", {}, line)),
      ),
      partitions !== undefined &&
        notice(
          "warn",
          "Partitions cannot be removed again, and keys will go to other partitions than before.",
        ),
      mayDelete &&
        notice("warn", "Records that the new settings do not keep are deleted for good."),
    ],
    verb: "Apply",
    call: () => ({
      method: "PATCH",
      path: `v1/topics/${topic.name}`,
      json: {
        partitions,
        config: Object.fromEntries(changes.filter(([, value]) => value)),
        resetConfig: changes.filter(([, value]) => !value).map(([name]) => name),
      },
    }),
    done: saved,
  });
}

/** @param {Topic} topic @param {(topic: Topic) => void} saved */
function settingsForm(topic, saved) {
  const partitions = wholeInput({ value: String(topic.partitionCount), required: true });
  const inputs = Object.keys(topic.config)
    .sort()
    .map((name) => h("input", { name, value: topic.config[name], placeholder: "Default" }));

  function review() {
    const changed = inputs.filter((input) => input.value.trim() !== topic.config[input.name]);
    const grown =
      Number(partitions.value) === topic.partitionCount ? undefined : wholeOf(partitions);
    askToChange(
      topic,
      grown,
      changed.map((input) => [input.name, input.value.trim()]),
      saved,
    );
  }

  const fields = inputs.map((input) => field(input.name, input, HINTS[input.name]));
  return form(
    review,
    h("div", { className: "grid" }, field("Partitions", partitions, "Can only grow"), fields),
    needing("admin", topic.name, submitButton("Review changes")),
  );
}

/** @param {Topic} topic @returns {Tab} */
export function settingsTab(topic) {
  const consequence = "Its records go with it, and so do all groups' offsets in it.";
  const remove = button(
    "Delete topic",
    () => askToDelete("topic", topic.name, consequence),
    "danger",
  );
  const settings = h("div", { className: "padded" }, settingsForm(topic, saved));

  /** @param {Topic} changed */
  function saved(changed) {
    toast("Saved.");
    fill(settings, settingsForm(changed, saved));
  }

  return {
    node: h(
      "div",
      { className: "stack" },
      card(
        "Settings",
        h("span", { className: "muted" }, "Empty a field to restore its default."),
        settings,
      ),
      card("Delete this topic", needing("admin", topic.name, remove)),
    ),
  };
}
