import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { mkdtempSync, openSync, readFileSync } from "node:fs";
import { networkInterfaces, tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

// What starts here takes fixed ports, and some of it listens on every address.
assert.deepEqual(Object.keys(networkInterfaces()), ["lo"], "Run these tests through .ci/chart.");

export const ROOT = fileURLToPath(new URL("../../../../../", import.meta.url));

/** It only ends a wait that would never end, and says nothing about speed. */
export const PATIENCE_MS = 300_000;

/** A new folder, which .ci/chart removes. */
export const scratch = () => mkdtempSync(join(tmpdir(), "test-"));

/** Calls `make` at the first use only. */
export function shared(make) {
  let value;
  return () => (value ??= make());
}

/** Returns what a program printed. If it fails, the error's message has its standard error. */
export async function run(program, args, options = {}) {
  const limits = { cwd: ROOT, timeout: PATIENCE_MS, ...options };
  return (await promisify(execFile)(program, args, limits)).stdout;
}

/**
 * Calls `attempt` until it no longer throws, and returns its result.
 * @param {Background[]} needed processes whose end would make the wait pointless
 */
export async function eventually(attempt, ...needed) {
  const deadline = performance.now() + PATIENCE_MS;
  for (;;) {
    try {
      return await attempt();
    } catch (error) {
      needed.forEach((each) => assert.ok(each.running, `It has ended:\n${each.output}`));
      if (performance.now() > deadline) {
        throw new Error(needed.map((each) => each.output).join("\n"), { cause: error });
      }
      await pause(200);
    }
  }
}

/** A process that ends with the tests at the latest. */
export class Background {
  #log = join(scratch(), "output");
  #child;

  /** @param {number[]} descriptors open files, which it gets as 3 and up */
  constructor(program, args, descriptors = []) {
    const log = openSync(this.#log, "w");
    this.#child = spawn(program, args, { cwd: ROOT, stdio: ["ignore", log, log, ...descriptors] });
    this.#child.unref();
  }

  get running() {
    return this.#child.exitCode === null && this.#child.signalCode === null;
  }

  get output() {
    return readFileSync(this.#log, "utf8");
  }

  /** Waits for its end, and returns its exit code. */
  async ended() {
    await eventually(() => assert.ok(!this.running, this.output));
    return this.#child.exitCode;
  }

  async kill() {
    this.#child.kill("SIGKILL");
    await this.ended();
  }
}
