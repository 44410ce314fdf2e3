import { pause } from "../api/client.js";
import { h, update } from "./dom.js";
import { problemNotice } from "./notices.js";

/** A slow server is asked less often: the rest is at least this many times the refresh. */
const REST_FACTOR = 3;
const LONGEST_REST_MS = 15_000;

/**
 * Refreshes now and then again and again, one at a time, and not while the tab is hidden.
 * @param {AbortSignal} signal ends it
 * @param {() => Promise<void>} refresh
 * @param {number} intervalMs
 * @returns an element that says why the last refresh failed, if it did
 */
export function watch(signal, refresh, intervalMs) {
  const trouble = h("div");
  (async () => {
    for (let first = true; !signal.aborted; first = false) {
      const began = performance.now();
      try {
        if (first || !document.hidden) {
          await refresh();
          update(trouble);
        }
      } catch (error) {
        if (!signal.aborted) update(trouble, problemNotice(error));
      }
      const rest = Math.min(REST_FACTOR * (performance.now() - began), LONGEST_REST_MS);
      await pause(Math.max(intervalMs, rest));
    }
  })();
  return trouble;
}
