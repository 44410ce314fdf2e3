package dev.sluice.api.http.v1.records;

import dev.sluice.api.http.async.ResponseRenderer;
import dev.sluice.api.http.json.JsonOutput;
import dev.sluice.api.http.json.JsonResponse;
import dev.sluice.engine.PartitionOffset;
import dev.sluice.engine.Producers.WriteReceipt;
import dev.sluice.engine.WrittenOffsets;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.List;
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

  /** A transaction's result, with the topic of each of its writes. */
  record TopicsAndReceipt(List<String> topics, WriteReceipt receipt) {}

  /** The whole response to a transaction. */
  static void render(TopicsAndReceipt result, HttpServletResponse response) throws IOException {
    List<String> topics = result.topics();
    WriteReceipt receipt = result.receipt();
    JsonOutput out = JsonResponse.open(response);
    out.raw("{\"writes\":[");
    for (int i = 0; i < topics.size(); i++) {
      out.raw(i == 0 ? "{\"topic\":" : ",{\"topic\":").string(topics.get(i)).raw(",\"offsets\":[");
      entries(receipt.writes().get(i), out);
      out.raw("]}");
    }
    out.raw("],\"committed\":[");
    String separator = "";
    for (PartitionOffset offset : receipt.committed()) {
      out.raw(separator).raw("{\"topic\":").string(offset.partition().topic());
      out.raw(",\"partition\":").number(offset.partition().partition());
      out.raw(",\"offset\":").number(offset.offset()).raw('}');
      separator = ",";
    }
    out.raw(receipt.duplicate() ? DUPLICATE : NOT_DUPLICATE).finish();
  }

  /** The entries of a list {@code offsets}. */
  private static void entries(WrittenOffsets written, JsonOutput out) throws IOException {
    for (int i = 0; i < written.count(); i++) {
      if (i > 0) {
        out.raw(',');
      }
      out.raw(PARTITION).number(written.partition(i));
      out.raw(OFFSET).number(written.offset(i)).raw('}');
    }
  }
}
