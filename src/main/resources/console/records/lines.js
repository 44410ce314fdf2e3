// Cuts a file of any size into requests, each of whole lines.

const SLICE_BYTES = 512 * 1024;
const BATCH_LINES = 10_000;
const LONGEST_LINE_BYTES = 16 * 1024 * 1024;
const LF = 10;

/**
 * @typedef {object} Batch
 * @property {Blob | null} body null if its lines are blank or passed over
 * @property {number} before how many lines of the file come before it
 * @property {number} lastLine
 * @property {number} progress
 */

/** A browser reads a file only as it was when it was chosen. */
export class ChangedFile extends Error {}

/** @param {Blob} file @param {number} start @param {number} end */
async function read(file, start, end) {
  try {
    return new Uint8Array(await file.slice(start, end).arrayBuffer());
  } catch (error) {
    const advice = "The file has changed since it was chosen, or cannot be read. Choose it again.";
    throw new ChangedFile(advice, { cause: error });
  }
}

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
  const mark = (await read(file, 0, 2)).join();
  const encoding = { "255,254": "utf-16le", "254,255": "utf-16be" }[mark];
  const decoder = encoding && new TextDecoder(encoding, { fatal: true });
  for (let at = 0; at < file.size; at += SLICE_BYTES) {
    const end = Math.min(at + SLICE_BYTES, file.size);
    const last = end === file.size;
    const bytes = await read(file, at, end);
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
 * @param {Blob} file
 * @param {number} skip how many lines to pass over
 * @returns {AsyncGenerator<Batch>}
 */
export async function* batches(file, skip) {
  let pending = new Uint8Array();
  let before = 0;
  for await (const { bytes, last, progress } of slices(file)) {
    pending = new Uint8Array(await new Blob([pending, bytes]).arrayBuffer());
    for (;;) {
      const { end, lines } = cut(pending, last, skip || BATCH_LINES);
      if (lines === 0) break;
      const taken = pending.subarray(0, end);
      pending = pending.subarray(end);
      const unsent = skip > 0 || taken.every((byte) => [LF, 9, 13, 32].includes(byte));
      skip = Math.max(0, skip - lines);
      yield { body: unsent ? null : new Blob([taken]), before, lastLine: before + lines, progress };
      before += lines;
    }
    if (pending.length > LONGEST_LINE_BYTES) {
      throw new Error("A line is longer than 16 MiB. Lines must end in LF or CRLF.");
    }
  }
}
