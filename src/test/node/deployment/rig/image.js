import assert from "node:assert/strict";
import { chmodSync, cpSync, mkdirSync, readFileSync, statSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { BASE_PATH, Container } from "./container.js";
import { ROOT, scratch, shared } from "./processes.js";

/** Follows docker/Dockerfile, and returns its last stage. An unknown instruction is a failure. */
export const image = shared(async () => {
  const lines = readFileSync(join(ROOT, "docker/Dockerfile"), "utf8")
    .replaceAll("\\\n", "")
    .split("\n")
    .filter((line) => line && !line.startsWith("#"));
  const stages = new Map();
  let stage;
  for (const line of lines) {
    const [, instruction, rest] = /^(\S+) (.*)$/.exec(line);
    if (instruction === "FROM") {
      assert.match(rest, /^eclipse-temurin:25-/);
      stage = { root: scratch(), workdir: "/", user: "0:0", env: { PATH: BASE_PATH } };
      chmodSync(stage.root, 0o755);
      mkdirSync(join(stage.root, "tmp"));
      chmodSync(join(stage.root, "tmp"), 0o1777);
      stages.set(rest.split(" AS ")[1], stage);
    } else {
      assert.ok(INSTRUCTIONS[instruction], `These tests cannot follow: ${line}`);
      await INSTRUCTIONS[instruction](stage, rest, stages);
    }
  }
  return stage;
});

const INSTRUCTIONS = {
  LABEL() {},
  EXPOSE() {},
  VOLUME() {},
  USER: (stage, user) => (stage.user = user),
  ENTRYPOINT: (stage, json) => (stage.command = JSON.parse(json)),
  HEALTHCHECK: (stage, rest) => (stage.healthCheck = JSON.parse(rest.split(" CMD ")[1])),

  WORKDIR(stage, path) {
    stage.workdir = path;
    mkdirSync(join(stage.root, path), { recursive: true });
  },

  ENV(stage, rest) {
    const [, name, value] = /^(\w+)=(\S*)$/.exec(rest);
    stage.env[name] = value.replace(/\$(\w+)/g, (_, other) => stage.env[other]);
  },

  async RUN(stage, script) {
    if (script.startsWith("apt-get ")) {
      return; // It installs curl, zip and unzip, which this machine has.
    }
    const step = new Container({ ...stage, command: ["sh", "-c", script] });
    assert.equal(await step.ended(), 0, step.output);
  },

  COPY(stage, rest, stages) {
    const [, from, mode, path, to] = /^(?:--from=(\S+) )?(?:--chmod=(\d+) )?(\S+) (\S+)$/.exec(
      rest,
    );
    const context = readFileSync(join(ROOT, ".dockerignore"), "utf8").split("\n");
    assert.ok(from || context.includes(`!${path}`), `.dockerignore leaves out ${path}`);
    const source = join(from ? stages.get(from).root : ROOT, path);
    const folder = join(stage.root, resolve(stage.workdir, to));
    const target = statSync(source).isFile() ? join(folder, basename(path)) : folder;
    cpSync(source, target, { recursive: true, preserveTimestamps: true });
    if (mode) {
      chmodSync(target, mode);
    }
  },
};
