package dev.sluice.http.produce;

import dev.sluice.engine.Producers.CursorCommit;
import dev.sluice.engine.SluiceException;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** A numbered request whose records have not been read yet. A produce has one part. */
record Transaction(List<Part> parts, @Nullable CursorCommit commit) {
  static Transaction ofProduce(String topic, int sourceBytes, Consumer<Draft> reader) {
    return new Transaction(List.of(new Part(topic, sourceBytes, reader, refusal -> refusal)), null);
  }

  /**
   * The records for one topic.
   *
   * @param reader puts them in a draft, as often as it is called
   * @param locate has a refusal name its place in the request
   */
  record Part(
      String topic,
      int sourceBytes,
      Consumer<Draft> reader,
      UnaryOperator<SluiceException> locate) {}
}
