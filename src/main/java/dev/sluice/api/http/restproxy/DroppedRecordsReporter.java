package dev.sluice.api.http.restproxy;

import dev.sluice.engine.SluiceException;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.util.Objects;
import java.util.SortedMap;
import java.util.concurrent.atomic.LongAdder;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.stereotype.Component;

/** Tells the operator of records that were left out of a write whose client cannot be told. */
@Component
@ConditionalOnRestProxy
final class DroppedRecordsReporter implements MeterBinder {
  private static final Logger LOG = LoggerFactory.getLogger(DroppedRecordsReporter.class);

  private final LongAdder count = new LongAdder();

  @Override
  public void bindTo(MeterRegistry meters) {
    FunctionCounter.builder("sluice.dropped.records", count, LongAdder::doubleValue)
        .description("Records from Fluent Bit that were too large for their topic")
        .register(meters);
  }

  /** Call it once the others are written. After a failure, the client sends all of them again. */
  void report(String topic, SortedMap<Integer, SluiceException> dropped) {
    if (!dropped.isEmpty()) {
      count.add(dropped.size());
      LOG.warn(
          "Dropped {} of Fluent Bit's records for topic '{}'. The first is {}",
          dropped.size(),
          topic,
          RestProxyErrors.messageOf(Objects.requireNonNull(dropped.get(dropped.firstKey()))));
    }
  }
}
