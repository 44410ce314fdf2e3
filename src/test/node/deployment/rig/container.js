import { existsSync, openSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Background, scratch } from "./processes.js";

/** This machine's programs and JDK, read-only, stand in for the base image. */
const BASE = [
  ...["/usr", "/bin", "/sbin", "/lib", "/lib64", process.env.JAVA_HOME],
  ...readdirSync("/etc")
    .filter((name) => /^(alternatives|java.*|ld\.so\.cache|passwd|group|ssl)$/.test(name))
    .map((name) => `/etc/${name}`),
].filter((path) => existsSync(path));

export const BASE_PATH = `${process.env.JAVA_HOME}/bin:/usr/sbin:/usr/bin:/sbin:/bin`;

/**
 * @typedef {object} Spec
 * @property {string} root the folder that has the image's files
 * @property {string[]} command
 * @property {Record<string, string>} env
 * @property {string} workdir
 * @property {string} user as UID:GID
 * @property {number} [extraGroup]
 * @property {boolean} [readOnly]
 * @property {{source: string, target: string, readOnly?: boolean}[]} [mounts]
 * @property {[string, string][]} [hosts] each an address and its name
 */

/** A command as process 1, with an image's files, user and environment, and the tests' network. */
export class Container extends Background {
  #spec;
  #info;

  /** @param {Spec} spec */
  constructor(spec) {
    const info = join(scratch(), "info.json");
    super("bwrap", ["--info-fd", "3", ...sandbox(spec), ...asUser(spec)], [openSync(info, "w")]);
    this.#spec = spec;
    this.#info = info;
  }

  /** Runs another command with the same files and user. */
  exec(command) {
    return new Container({ ...this.#spec, command });
  }

  /** Sends SIGTERM, or another signal, to process 1, and returns the exit code. */
  stop(signal = "SIGTERM") {
    if (this.running) {
      process.kill(JSON.parse(readFileSync(this.#info, "utf8"))["child-pid"], signal);
    }
    return this.ended();
  }
}

function sandbox({ root, env, workdir, readOnly, mounts = [], hosts = [] }) {
  const bind = (each) => [each.readOnly ? "--ro-bind" : "--bind", each.source, each.target];
  return [
    ...["--unshare-pid", "--as-pid-1", "--bind", root, "/", "--proc", "/proc", "--dev", "/dev"],
    ...["--perms", "755", "--dir", "/etc"],
    ...BASE.flatMap((path) => ["--ro-bind", path, path]),
    ...[...nameFiles(hosts), ...mounts].flatMap((mount) => [...parents(mount), ...bind(mount)]),
    ...(readOnly ? ["--remount-ro", "/"] : []),
    ...["--chdir", workdir, "--clearenv"],
    ...Object.entries(env).flatMap((variable) => ["--setenv", ...variable]),
  ];
}

/** Bubblewrap would make them for root alone. */
function parents({ target }) {
  const names = target.split("/").slice(1, -1);
  return names.flatMap((_, i) => ["--dir", `/${names.slice(0, i + 1).join("/")}`]);
}

function nameFiles(hosts) {
  const lines = [["127.0.0.1", "localhost"], ...hosts].map((entry) => `${entry.join(" ")}\n`);
  const files = {
    hosts: lines.join(""),
    "host.conf": "multi on\n",
    "nsswitch.conf": "hosts: files\n",
  };
  return Object.entries(files).map(([name, content]) => {
    const source = join(scratch(), name);
    writeFileSync(source, content);
    return { source, target: `/etc/${name}`, readOnly: true };
  });
}

function asUser({ user, extraGroup, command }) {
  const [uid, gid] = user.split(":");
  const ids = [`--reuid=${uid}`, `--regid=${gid}`, `--groups=${extraGroup ?? gid}`];
  return ["setpriv", ...ids, "--no-new-privs", "--", ...command];
}
