package dev.sluice.embedded;

import dev.sluice.embedded.storage.Storage;
import dev.sluice.engine.Consumers;
import dev.sluice.engine.Engine;
import dev.sluice.engine.ErrorCode;
import dev.sluice.engine.Groups;
import dev.sluice.engine.Producers;
import dev.sluice.engine.Reads;
import dev.sluice.engine.Topics;
import java.util.List;

/** The engine that needs nothing but a directory. */
public final class EmbeddedEngine implements Engine {
  private final EngineThreads threads;
  private final Storage storage;
  private final Topics topics;
  private final Reads reads;

  private EmbeddedEngine(EngineThreads threads, Storage storage, EmbeddedOptions options) {
    this.threads = threads;
    this.storage = storage;
    this.topics = new EmbeddedTopics(storage);
    this.reads = new EmbeddedReads(storage.catalog(), threads.timers());
    threads.start(storage, options);
  }

  /** Opens and recovers the data directory, or throws {@link DataDirectoryException}. */
  public static EmbeddedEngine open(EmbeddedOptions options) {
    var threads = new EngineThreads();
    try {
      return new EmbeddedEngine(threads, Storage.open(threads.platform(), options), options);
    } catch (RuntimeException e) {
      threads.stopAll();
      throw e;
    }
  }

  @Override
  public Topics topics() {
    return topics;
  }

  @Override
  public Producers producers() {
    return storage::append;
  }

  @Override
  public Reads reads() {
    return reads;
  }

  @Override
  public Consumers consumers() {
    return absent(Consumers.class);
  }

  @Override
  public Groups groups() {
    return absent(Groups.class);
  }

  @Override
  public Cluster cluster() {
    return new Cluster(
        "embedded", storage.clusterId(), List.of(new Broker(EmbeddedTopics.BROKER_ID, null, null)));
  }

  @Override
  public Health health() {
    return storage.health();
  }

  @Override
  public void close() {
    threads.stopTimers();
    storage.close();
    threads.stopAll();
  }

  private static <T> T absent(Class<T> part) {
    return part.cast(
        java.lang.reflect.Proxy.newProxyInstance(
            part.getClassLoader(),
            new Class<?>[] {part},
            (proxy, method, arguments) -> {
              if (method.getDeclaringClass() == Object.class) {
                return method.invoke(part, arguments);
              }
              throw ErrorCode.ENGINE_UNAVAILABLE.because("This engine has no consumers yet.");
            }));
  }
}
