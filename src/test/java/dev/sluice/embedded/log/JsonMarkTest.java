package dev.sluice.embedded.log;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.api.http.v1.records.ParserFixtures;
import dev.sluice.engine.NewRecords;
import dev.sluice.engine.Producers;
import dev.sluice.record.RecordIterator;
import dev.sluice.testkit.storage.StorageScenario;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The mark that lets a reader copy a value unchecked. A wrong one would break its answer. */
class JsonMarkTest extends StorageScenario {
  @Test
  void onlyARequestWhoseValuesWereAllParsedAsJsonIsMarked() {
    assertThat(parse("{'value':{'a':1}},{'value':null,'valueFormat':'text'}").hasJsonValues())
        .isTrue();
    assertThat(parse("{'value':1},{'value':'{','valueFormat':'text'}").hasJsonValues()).isFalse();
    assertThat(parse("{'value':'ew==','valueFormat':'base64'}").hasJsonValues()).isFalse();
    assertThat(ParserFixtures.lines("{\n".getBytes(UTF_8), null).hasJsonValues()).isFalse();
    byte[] formatLast =
        "{\"records\":[{\"value\":\"{\"}],\"valueFormat\":\"text\"}".getBytes(UTF_8);
    assertThat(ParserFixtures.records(formatLast).hasJsonValues()).isFalse();
  }

  @Test
  void eachRecordKeepsItsMarkThroughReplayAndCompaction() {
    data.create("t", "cleanup.policy=compact", "min.cleanable.dirty.ratio=0", "segment.ms=1000");
    append("{'partition':0,'key':'a','value':1},{'partition':0,'key':'b','value':2}");
    append("{'partition':0,'key':'a','value':'{','valueFormat':'text'}");
    append("{'partition':0,'key':'c','value':3}");

    data.kill();
    data.open();
    assertThat(marks()).containsExactly(true, true, false, true);

    data.pass(Duration.ofSeconds(1));
    data.clean();
    assertThat(marks()).containsExactly(true, false, true);
  }

  private static NewRecords parse(String records) {
    return ParserFixtures.records(
        ("{'records':[" + records + "]}").replace('\'', '"').getBytes(UTF_8));
  }

  private void append(String records) {
    var write = new Producers.Write(data.storage().catalog().get("t").topic(), parse(records));
    data.storage().append(write, Producers.Acks.ALL).join();
  }

  private List<Boolean> marks() {
    var marks = new ArrayList<Boolean>();
    for (var record = new RecordIterator(data.log("t").read(0, 10, 1000, true)); record.next(); ) {
      marks.add(record.hasJsonValue());
    }
    return marks;
  }
}
