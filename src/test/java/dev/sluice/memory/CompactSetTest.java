package dev.sluice.memory;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.LinkedHashSet;
import java.util.List;
import java.util.Random;
import java.util.function.Predicate;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CompactSetTest {
  @ParameterizedTest
  @ValueSource(ints = {3, 20, 500})
  void anyMixOfChangesLeavesWhatALinkedHashSetHas(int keys) {
    var random = new Random(keys);
    var set = new CompactSet<Integer, String>(Integer::valueOf);
    var model = new LinkedHashSet<String>();
    for (int step = 0; step < 20_000; step++) {
      int key = random.nextInt(keys);
      String element = Integer.toString(key);
      boolean growing = step / 2_000 % 2 == 0;
      assertThat(set.get(key)).isEqualTo(model.contains(element) ? element : null);
      if (step % 4_999 == 0) {
        set.clear();
        model.clear();
      } else if (step % 199 == 0) {
        Predicate<String> some = each -> each.hashCode() % 3 == key % 3;
        assertThat(set.removeIf(some)).isEqualTo(model.removeIf(some));
      } else if (random.nextInt(10) < (growing ? 8 : 1)) {
        assertThat(set.add(element)).isEqualTo(model.add(element));
      } else {
        assertThat(set.remove(element)).isEqualTo(model.remove(element));
      }
      assertThat(List.copyOf(set)).isEqualTo(List.copyOf(model));
    }
  }
}
