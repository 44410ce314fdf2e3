package dev.sluice.engine;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

/** Tries every short glob, with Java's regular expressions as the oracle. */
class GlobSetTest {
  private static final List<String> GLOBS = words("a.*", 4);

  /** They have a letter that no glob has, as real names may. */
  private static final List<String> NAMES = words("a.x", 5);

  @Test
  void aGlobHasTheNamesThatItsExpressionMatches() {
    for (String glob : GLOBS) {
      GlobSet set = GlobSet.of(List.of(glob));

      assertThat(NAMES.stream().filter(set::contains).collect(Collectors.toSet()))
          .as(glob)
          .isEqualTo(matchesOf(glob));
    }
  }

  @Test
  void aGlobContainsAnotherExactlyIfItHasAllItsNames() {
    List<Set<String>> matches = GLOBS.stream().map(GlobSetTest::matchesOf).toList();
    for (int i = 0; i < GLOBS.size(); i++) {
      for (int j = 0; j < GLOBS.size(); j++) {
        assertThat(GlobSet.of(List.of(GLOBS.get(i))).contains(GLOBS.get(j)))
            .as("%s contains %s", GLOBS.get(i), GLOBS.get(j))
            .isEqualTo(matches.get(i).containsAll(matches.get(j)));
      }
    }
  }

  @Test
  void anyGlobOfASetWillDoAndTheirOrderIsOfNoAccount() {
    GlobSet set = GlobSet.of(List.of("b", "a*", "b"));

    assertThat(List.of("a1", "b", "b1")).filteredOn(set::contains).containsExactly("a1", "b");
    assertThat(set).isEqualTo(GlobSet.of(List.of("a*", "b")));
    assertThat(GlobSet.of(List.of()).contains("a")).isFalse();
  }

  private static Set<String> matchesOf(String glob) {
    Pattern pattern = Pattern.compile(glob.replace(".", "\\.").replace("*", ".*"));
    return NAMES.stream().filter(pattern.asMatchPredicate()).collect(Collectors.toSet());
  }

  /** Every word of those letters, up to a length. */
  private static List<String> words(String letters, int longest) {
    var words = new ArrayList<>(List.of(""));
    for (int i = 0; words.get(i).length() < longest; i++) {
      for (int at = 0; at < letters.length(); at++) {
        words.add(words.get(i) + letters.charAt(at));
      }
    }
    return words;
  }
}
