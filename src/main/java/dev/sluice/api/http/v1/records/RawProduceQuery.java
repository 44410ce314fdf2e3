package dev.sluice.api.http.v1.records;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.api.http.request.EnumNames;
import dev.sluice.api.http.request.FieldChecks;
import dev.sluice.api.http.request.WholeNumbers;
import dev.sluice.engine.ErrorCode;
import dev.sluice.ingest.ProduceBatchBuilder;
import jakarta.servlet.http.HttpServletRequest;
import org.jspecify.annotations.Nullable;

/** How the query of a raw produce turns its body into records. */
record RawProduceQuery(
    @Nullable String key, int partition, boolean splitsLines, @Nullable KeyPointer keyPointer) {

  private enum Split {
    LINES
  }

  /** The size of the key that every record gets. */
  int keyBytes() {
    return key == null ? 0 : key.getBytes(UTF_8).length;
  }

  static RawProduceQuery of(HttpServletRequest request) {
    String key = request.getParameter("key");
    String partition = request.getParameter("partition");
    String split = request.getParameter("split");
    String keyPointer = request.getParameter("keyPointer");
    FieldChecks.notBoth("key", key, "keyPointer", keyPointer);
    boolean splitsLines =
        split != null && EnumNames.parse("split", split, Split.class) == Split.LINES;
    if (keyPointer != null && !splitsLines) {
      throw ErrorCode.INVALID_REQUEST
          .because("keyPointer takes a key from each line. Add split=lines, or use key.")
          .at("keyPointer");
    }
    return new RawProduceQuery(
        key,
        partition == null ? ProduceBatchBuilder.NO_PARTITION : WholeNumbers.partition(partition),
        splitsLines,
        keyPointer == null ? null : new KeyPointer(keyPointer));
  }
}
