package dev.sluice.api.http.v1.records;

import dev.sluice.api.http.async.ResponseRenderer;
import dev.sluice.api.http.json.JsonOutput;
import dev.sluice.api.http.json.JsonResponse;
import dev.sluice.engine.Producers.WriteReceipt;
import dev.sluice.engine.WrittenOffsets;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import org.springframework.http.MediaType;

/** Writes the partitions and offsets that records were given. */
final class ProduceResponseWriter {
  private static final byte[] OFFSETS = JsonOutput.literal("{\"offsets\":[");
  private static final byte[] PARTITION = JsonOutput.literal("{\"partition\":");
  private static final byte[] OFFSET = JsonOutput.literal(",\"offset\":");
  private static final byte[] DUPLICATE = JsonOutput.literal("],\"duplicate\":true}");
  private static final byte[] NOT_DUPLICATE = JsonOutput.literal("],\"duplicate\":false}");

  /** The longest entry, and also more than what surrounds the entries. */
  private static final int ENTRY_BYTES = 56;

  /** The whole response to a produce. */
  static final ResponseRenderer<WriteReceipt> PRODUCED =
      new ResponseRenderer<>() {
        @Override
        public void render(WriteReceipt receipt, HttpServletResponse response) throws IOException {
          WrittenOffsets written = receipt.writes().get(0);
          JsonOutput out =
              JsonResponse.open(
                  response,
                  MediaType.APPLICATION_JSON_VALUE,
                  fits(receipt, response.getBufferSize()));
          entries(written, out.raw(OFFSETS));
          out.raw(receipt.duplicate() ? DUPLICATE : NOT_DUPLICATE).finish();
        }

        @Override
        public boolean fits(WriteReceipt receipt, int bufferBytes) {
          return receipt.writes().get(0).count() < bufferBytes / ENTRY_BYTES;
        }
      };

  private ProduceResponseWriter() {}

  /** The entries of a list {@code offsets}. */
  static void entries(WrittenOffsets written, JsonOutput out) throws IOException {
    for (int i = 0; i < written.count(); i++) {
      if (i > 0) {
        out.raw(',');
      }
      out.raw(PARTITION).number(written.partition(i));
      out.raw(OFFSET).number(written.offset(i)).raw('}');
    }
  }
}
