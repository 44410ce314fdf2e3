import { setTimeout as pause } from "node:timers/promises";

const PATIENCE_MS = 30_000;

/** Runs in the page. Resolves to the time from the last input, or else the navigation, to the paint. */
function untilPainted([selector, pattern, patienceMs]) {
  const { document, MutationObserver, requestAnimationFrame } = globalThis;
  const wanted = new RegExp(pattern);
  return new Promise((resolve, reject) => {
    let began = 0;
    for (const type of ["click", "input"]) {
      document.addEventListener(type, ({ timeStamp }) => (began = timeStamp), true);
    }
    const look = () => {
      if (!wanted.test(document.querySelector(selector)?.textContent ?? "")) return;
      changes.disconnect();
      requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - began)));
    };
    const changes = new MutationObserver(look);
    changes.observe(document, { childList: true, characterData: true, subtree: true });
    setTimeout(() => reject(new Error(`${selector} never showed ${wanted}`)), patienceMs);
    look();
  });
}

/** From a trace, since a page is told only of tasks that take over 50 ms. */
function longestTaskMs(trace) {
  const { traceEvents } = JSON.parse(trace);
  const threadOf = ({ pid, tid }) => `${pid} ${tid}`;
  const main = new Set(
    traceEvents.filter(({ args }) => args?.name === "CrRendererMain").map(threadOf),
  );
  const tasks = traceEvents.filter((each) => each.name === "RunTask" && main.has(threadOf(each)));
  if (tasks.length === 0) throw new Error("The trace has no task of a page's main thread.");
  return tasks.reduce((longest, { dur = 0 }) => Math.max(longest, dur), 0) / 1000;
}

/**
 * Loads a screen afresh or acts on the one that is open, and then stays on it for a while.
 * @param {import("../tab.js").Tab} tab
 * @param {object} step
 * @param {string} [step.screen]
 * @param {() => Promise<void>} [step.action]
 * @param {[selector: string, text: RegExp]} step.content what the user is waiting for
 * @param {number} step.stayMs
 */
export async function measure({ page, url }, { screen, action, content, stayMs }) {
  const browser = page.context().browser();
  const painted = () => page.evaluate(untilPainted, [content[0], content[1].source, PATIENCE_MS]);
  if (!action) await page.goto("about:blank");
  await browser.startTracing(page, { categories: ["disabled-by-default-devtools.timeline"] });
  if (!action) await page.goto(`${url}/console/#/${screen}`, { waitUntil: "commit" });
  const [firstContentMs] = await Promise.all([painted(), action?.()]);
  await pause(stayMs);
  return { firstContentMs, longestTaskMs: longestTaskMs(await browser.stopTracing()) };
}
