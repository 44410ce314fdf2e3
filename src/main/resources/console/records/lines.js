// Cuts a file of any size into requests, each of whole lines.

const SLICE_BYTES = 512 * 1024;
const BATCH_LINES = 10_000;
const LONGEST_LINE_BYTES = 16 * 1024 * 1024;
const LF = 10;

/**
 * @typedef {object} Batch
 * @property {Blob | null} body null if its lines are blank or passed over
 * @property {number} lines
 * @property {number} progress
 */

/** @param {TextDecoder} decoder @param {Uint8Array} bytes @param {boolean} last */
function toUtf8(decoder, bytes, last) {
  try {
    return new TextEncoder().encode(decoder.decode(bytes, { stream: !last }));
  } catch (error) {
    throw new Error("The file starts as UTF-16, but is damaged or cut short.", { cause: error });
  }
}

/** A file's bytes, with UTF-16 turned into UTF-8. Other bytes are not touched. @param {Blob} file */
async function* slices(file) {
  const mark = new Uint8Array(await file.slice(0, 2).arrayBuffer()).join();
  const encoding = { "255,254": "utf-16le", "254,255": "utf-16be" }[mark];
  const decoder = encoding && new TextDecoder(encoding, { fatal: true });
  for (let at = 0; at < file.size; at += SLICE_BYTES) {
    const end = Math.min(at + SLICE_BYTES, file.size);
    const last = end === file.size;
    const bytes = new Uint8Array(await file.slice(at, end).arrayBuffer());
    yield {
      bytes: decoder ? toUtf8(decoder, bytes, last) : bytes,
      last,
      progress: end / file.size,
    };
  }
}

/**
 * How many whole lines to take from the start, and where they end.
 * @param {Uint8Array} bytes @param {boolean} last @param {number} most
 */
function cut(bytes, last, most) {
  let end = 0;
  let lines = 0;
  while (lines < most && end < bytes.length) {
    const lineFeed = bytes.indexOf(LF, end);
    if (lineFeed < 0 && !last) break;
    end = lineFeed < 0 ? bytes.length : lineFeed + 1;
    lines++;
  }
  return { end, lines };
}

/**
 * Passing over the lines of some batches leaves the later ones as they were, which lets an upload
 * repeat a request.
 * @param {Blob} file
 * @param {number} skip how many lines to pass over
 * @returns {AsyncGenerator<Batch>}
 */
export async function* batches(file, skip) {
  let pending = new Uint8Array();
  for await (const { bytes, last, progress } of slices(file)) {
    pending = new Uint8Array(await new Blob([pending, bytes]).arrayBuffer());
    for (;;) {
      const { end, lines } = cut(pending, last, skip || BATCH_LINES);
      if (lines === 0) break;
      const taken = pending.subarray(0, end);
      pending = pending.subarray(end);
      const unsent = skip > 0 || taken.every((byte) => [LF, 9, 13, 32].includes(byte));
      skip = Math.max(0, skip - lines);
      yield { body: unsent ? null : new Blob([taken]), lines, progress };
    }
    if (pending.length > LONGEST_LINE_BYTES) {
      throw new Error("A line is longer than 16 MiB. Lines must end in LF or CRLF.");
    }
  }
}
