import assert from "node:assert/strict";
import { chmodSync, chownSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Container } from "./container.js";
import { image } from "./image.js";
import { Background, eventually, run, scratch, shared } from "./processes.js";

export const ADMIN_KEY = "the-admin-key-of-the-compose-tests";

/** The services of a file in docker/, as Compose itself resolves them. */
export async function services(name, variables = { SLUICE_ADMIN_KEY: ADMIN_KEY }) {
  const args = ["--file", `docker/${name}`, "config", "--format", "json"];
  const env = { ...process.env, ...variables };
  return JSON.parse(await run("docker-compose", args, { env })).services;
}

/** Starts a service on Sluice's image, or on whatever `overrides` puts in its place. */
export async function up(test, service, overrides = {}) {
  const built = await image();
  assert.equal(service.read_only, true);
  const container = new Container({
    ...built,
    readOnly: true,
    ...overrides,
    env: { ...built.env, ...service.environment, ...overrides.env },
    mounts: [
      ...service.tmpfs.map(temporary),
      ...(service.volumes ?? []).map((volume) => mountOf(volume, built)),
      ...(overrides.mounts ?? []),
    ],
  });
  test.after(() => container.stop("SIGKILL"));
  return container;
}

function temporary(entry) {
  const source = scratch();
  chmodSync(source, /mode=(\d+)/.exec(entry)[1]);
  return { source, target: entry.split(":")[0] };
}

/** A new volume gets the owner and the mode that the image has at its place. */
function mountOf({ type, source, target }, built) {
  if (type === "bind") {
    return { source, target, readOnly: true };
  }
  const { uid, gid, mode } = statSync(join(built.root, target));
  const folder = scratch();
  chownSync(folder, uid, gid);
  chmodSync(folder, mode);
  return { source: folder, target };
}

/** Where the containers find the broker. */
export const BROKER_HOST = ["127.0.0.1", "kafka"];

/** Starts Maven's Kafka with the settings of compose.kafka.yaml, as the broker's image reads them. */
export const broker = shared(async () => {
  const folder = scratch();
  const { environment } = (await services("compose.kafka.yaml")).kafka;
  const settings = Object.entries({ ...environment, KAFKA_LOG_DIRS: join(folder, "data") }).map(
    ([name, value]) => `${name.replace("KAFKA_", "").replaceAll("_", ".").toLowerCase()}=${value}`,
  );
  const write = (name, content) => (writeFileSync(join(folder, name), content), join(folder, name));
  const properties = write("server.properties", settings.join("\n"));
  const logging = `<configuration>
    <appender name="out" class="ch.qos.logback.core.ConsoleAppender">
      <encoder><pattern>%level %msg%n</pattern></encoder>
    </appender>
    <root level="INFO"><appender-ref ref="out"/></root>
  </configuration>`;
  const java = join(process.env.JAVA_HOME, "bin/java");
  const options = [
    ...["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xmx512m", `-Djava.io.tmpdir=${folder}`],
    `-Dlogback.configurationFile=${write("logback.xml", logging)}`,
    `-Djdk.net.hosts.file=${write("hosts", `${BROKER_HOST.join(" ")} localhost\n`)}`,
    ...["-cp", process.env.SLUICE_TEST_CLASSPATH],
  ];
  const format = ["format", "--cluster-id=c2x1aWNlLXRlc3QtMDAwMA", `--config=${properties}`];
  await run(java, [...options, "kafka.tools.StorageTool", ...format]);
  const kafka = new Background(java, [...options, "kafka.Kafka", properties]);
  await eventually(() => assert.match(kafka.output, /Kafka Server started/), kafka);
});
