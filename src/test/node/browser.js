import { execFileSync } from "node:child_process";
import { chromium } from "playwright-core";

/**
 * Starts a Chromium that ends with the test.
 * @param {import("node:test").TestContext} test
 */
export async function launchBrowser(test) {
  const executablePath =
    process.env.CHROMIUM || execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
  const browser = await chromium.launch({ executablePath });
  test.after(() => browser.close());
  return browser;
}
