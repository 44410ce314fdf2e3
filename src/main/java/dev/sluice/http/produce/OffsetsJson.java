package dev.sluice.http.produce;

import dev.sluice.engine.Written;
import dev.sluice.http.json.JsonOutput;
import java.io.IOException;
import org.springframework.http.MediaType;

/** Writes where records went. */
final class OffsetsJson {
  private static final byte[] OFFSETS = JsonOutput.literal("{\"offsets\":[");
  private static final byte[] PARTITION = JsonOutput.literal("{\"partition\":");
  private static final byte[] OFFSET = JsonOutput.literal(",\"offset\":");
  private static final byte[] DUPLICATE = JsonOutput.literal("],\"duplicate\":true}");
  private static final byte[] NOT_DUPLICATE = JsonOutput.literal("],\"duplicate\":false}");

  /** For a produce without a sequence. */
  static final LateAnswers.Form FORM =
      new LateAnswers.Form() {
        @Override
        public String contentType() {
          return MediaType.APPLICATION_JSON_VALUE;
        }

        @Override
        public int entryBytes() {
          return 56;
        }

        @Override
        public void write(Written written, JsonOutput out) throws IOException {
          answer(written, /* duplicate= */ false, out);
        }
      };

  private OffsetsJson() {}

  /** The whole answer to a produce. */
  static void answer(Written written, boolean duplicate, JsonOutput out) throws IOException {
    entries(written, out.raw(OFFSETS));
    out.raw(duplicate ? DUPLICATE : NOT_DUPLICATE).finish();
  }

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
