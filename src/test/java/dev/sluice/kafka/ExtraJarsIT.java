package dev.sluice.kafka;

import static dev.sluice.testkit.SharedServerTestBase.unique;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testkit.client.TestClient;
import dev.sluice.testkit.client.TestProducer;
import dev.sluice.testkit.process.PluginReporter;
import dev.sluice.testkit.process.ServerProcess;
import dev.sluice.testkit.process.SharedBroker;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.jar.JarEntry;
import java.util.jar.JarOutputStream;
import org.apache.kafka.clients.admin.Admin;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Jars that an operator adds for Kafka's clients, as a hosted cluster's login needs. */
@Tag("long")
class ExtraJarsIT {
  private static final String PLUGIN =
      "sluice.kafka.properties.metric.reporters=" + PluginReporter.class.getName();

  @TempDir Path folder;

  @Test
  void migrateAndTheServerLoadAPluginFromTheDirectory() throws IOException {
    String topic = unique("plugged");
    String cluster = "sluice.kafka.bootstrap-servers=" + SharedBroker.get().address();
    String namespace = "sluice.kafka.namespace=" + topic;
    try (var server = new ServerProcess(folder).start()) {
      TestClient http = server.client();
      http.createTopic(topic, 1);
      http.fill(topic, 0, 0, 2);
      server.stop();
      server.packed(); // It is the jar's launcher that reads the directory.
      String[] migrate = {"migrate", "data", "--" + cluster, "--" + namespace, "--" + PLUGIN};

      writeJar(folder.resolve("extra-jars"));
      assertThat(server.runCommand(migrate)).as(server::output).isZero();
      assertThat(server.output()).contains("The plug-in is loaded");

      Path moved = Files.move(folder.resolve("extra-jars"), folder.resolve("other jars"));
      server.variable("SLUICE_EXTRA_JARS", moved.toString());
      server.settings("sluice.engine=kafka", cluster, namespace, PLUGIN).start();
      http.fill(topic, 0, 2, 3);
      TestProducer.named(http, topic).produce(0, topic, "{'value':3}").expect(200);
      assertThat(http.consumer("{'group':'%s','topics':['%s']}", topic, topic).poll().values())
          .containsExactly(0, 1, 2, 3);
      assertThat(server.output()).contains("The plug-in is loaded");
    }
  }

  /** Plug-ins bundle libraries, so this one has a broken copy of a class that Sluice has too. */
  private static void writeJar(Path directory) throws IOException {
    Path file = Files.createDirectory(directory).resolve("plugin.jar");
    try (var jar = new JarOutputStream(Files.newOutputStream(file));
        InputStream plugin = ClassLoader.getSystemResourceAsStream(entryOf(PluginReporter.class))) {
      jar.putNextEntry(new JarEntry(entryOf(PluginReporter.class)));
      plugin.transferTo(jar);
      jar.putNextEntry(new JarEntry(entryOf(Admin.class)));
    }
  }

  private static String entryOf(Class<?> type) {
    return type.getName().replace('.', '/') + ".class";
  }
}
