package dev.sluice.api.http.tomcat;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testkit.OnEmbedded;
import dev.sluice.testkit.TestServer;
import dev.sluice.testkit.client.TestClient;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.apache.coyote.Processor;
import org.junit.jupiter.api.Test;
import org.springframework.boot.tomcat.TomcatWebServer;
import org.springframework.boot.web.server.context.WebServerApplicationContext;
import org.springframework.test.util.ReflectionTestUtils;

/**
 * Once a second Tomcat looks for waiting requests that have timed out, and may look at one just as
 * it ends. Here that happens all the time.
 */
@OnEmbedded
class TimeoutScanTest {
  @Test
  void aLateLookAtARequestCostsTheNextOneNothing() {
    ExecutorService threads = Executors.newCachedThreadPool();
    try (var server = TestServer.start()) {
      TestClient http = server.client();
      String topic = "scanned";
      http.createTopic(topic, 1);
      Runnable producer =
          () -> {
            for (int i = 0; i < 150; i++) {
              http.produce(topic, "{'value':1}").expect(200);
            }
          };
      var producing =
          CompletableFuture.allOf(
              Stream.generate(() -> CompletableFuture.runAsync(producer, threads))
                  .limit(8)
                  .toArray(CompletableFuture<?>[]::new));
      Set<Processor> waiting = waitingIn(server);
      Set<Processor> seen = ConcurrentHashMap.newKeySet();
      threads.execute(
          () -> {
            while (!producing.isDone()) {
              List<Processor> found = List.copyOf(waiting);
              seen.addAll(found);
              LockSupport.parkNanos(200_000);
              found.forEach(processor -> processor.timeoutAsync(System.currentTimeMillis()));
            }
          });

      assertThat(producing).succeedsWithin(Duration.ofMinutes(1));
      assertThat(seen).isNotEmpty();
    } finally {
      threads.shutdownNow();
    }
  }

  @SuppressWarnings("unchecked")
  private static Set<Processor> waitingIn(TestServer server) {
    var tomcat = (TomcatWebServer) ((WebServerApplicationContext) server.context()).getWebServer();
    Object protocol = tomcat.getTomcat().getConnector().getProtocolHandler();
    return (Set<Processor>) ReflectionTestUtils.getField(protocol, "waitingProcessors");
  }
}
