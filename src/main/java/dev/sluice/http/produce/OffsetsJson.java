package dev.sluice.http.produce;

import dev.sluice.engine.Producers.Receipt;
import dev.sluice.engine.Written;
import dev.sluice.http.async.Renderer;
import dev.sluice.http.json.JsonOutput;
import dev.sluice.http.json.JsonResponse;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import org.springframework.http.MediaType;

/** Writes where records went. */
final class OffsetsJson {
  private static final byte[] OFFSETS = JsonOutput.literal("{\"offsets\":[");
  private static final byte[] PARTITION = JsonOutput.literal("{\"partition\":");
  private static final byte[] OFFSET = JsonOutput.literal(",\"offset\":");
  private static final byte[] DUPLICATE = JsonOutput.literal("],\"duplicate\":true}");
  private static final byte[] NOT_DUPLICATE = JsonOutput.literal("],\"duplicate\":false}");

  /** The longest entry, and also more than what surrounds the entries. */
  private static final int ENTRY_BYTES = 56;

  /** The whole answer to a produce. */
  static final Renderer<Receipt> PRODUCED =
      new Renderer<>() {
        @Override
        public void render(Receipt receipt, HttpServletResponse response) throws IOException {
          Written written = receipt.writes().get(0);
          JsonOutput out =
              JsonResponse.open(
                  response,
                  MediaType.APPLICATION_JSON_VALUE,
                  fits(receipt, response.getBufferSize()));
          entries(written, out.raw(OFFSETS));
          out.raw(receipt.duplicate() ? DUPLICATE : NOT_DUPLICATE).finish();
        }

        @Override
        public boolean fits(Receipt receipt, int bufferBytes) {
          return receipt.writes().get(0).count() < bufferBytes / ENTRY_BYTES;
        }
      };

  private OffsetsJson() {}

  /** The entries of a list {@code offsets}. */
  static void entries(Written written, JsonOutput out) throws IOException {
    for (int i = 0; i < written.count(); i++) {
      if (i > 0) {
        out.raw(',');
      }
      out.raw(PARTITION).number(written.partition(i));
      out.raw(OFFSET).number(written.offset(i)).raw('}');
    }
  }
}
