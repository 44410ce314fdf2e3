import { chmodSync } from "node:fs";
import { join } from "node:path";
import { run, scratch, shared } from "./processes.js";

/** A class that Kafka's clients load if `metric.reporters` names it. It then prints a line. */
export const PLUGIN = "dev.sluice.testkit.process.PluginReporter";

/** The path of a jar that has the class, in a folder of its own. */
export const pluginJar = shared(async () => {
  const folder = scratch();
  chmodSync(folder, 0o755);
  const jar = join(folder, "plugin.jar");
  const content = ["-C", "target/test-classes", `${PLUGIN.replaceAll(".", "/")}.class`];
  await run(join(process.env.JAVA_HOME, "bin/jar"), ["--create", "--file", jar, ...content]);
  return jar;
});
