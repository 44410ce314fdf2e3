package dev.sluice.api.http.request;

import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/**
 * Finds the field that an unknown name was meant to be. The rules are narrow, because clients also
 * send Kafka's other options, such as {@code fetch.max.bytes}, and expect them to be ignored.
 */
final class MisspellingMatcher {
  private static final Pattern WORD = Pattern.compile("[A-Z]?[a-z0-9]+|[A-Z0-9]+");
  private static final int LONGEST_NAME = 64;

  /** One typo turns a shorter name into another ordinary word. */
  private static final int SHORTEST_WITH_TYPO = 5;

  /** Without one of its words, a longer name is another option: {@code request.timeout.ms}. */
  private static final int MOST_WORDS_WITH_ONE_MISSING = 3;

  private static final int FEWEST_WORDS_WITH_MORE_ADDED = 3;

  private final List<NormalizedName> known;

  /** A name without regard to letter case and separators. */
  private record NormalizedName(String letters, Set<String> words) {
    static NormalizedName of(String text) {
      List<String> words =
          WORD.matcher(text)
              .results()
              .map(MatchResult::group)
              .map(word -> word.toLowerCase(Locale.ROOT))
              .toList();
      return new NormalizedName(String.join("", words), Set.copyOf(words));
    }
  }

  MisspellingMatcher(Collection<String> names) {
    known = names.stream().map(NormalizedName::of).toList();
  }

  /** The index of the name that this one resembles, by its spelling or else its words, or -1. */
  int indexMeantBy(String unknown) {
    if (unknown.length() > LONGEST_NAME) {
      return -1;
    }
    NormalizedName sent = NormalizedName.of(unknown);
    return known.stream()
        .filter(name -> hasSimilarSpelling(sent.letters(), name.letters()))
        .findFirst()
        .or(() -> known.stream().filter(name -> hasSimilarWords(sent, name)).findFirst())
        .map(known::indexOf)
        .orElse(-1);
  }

  /** The same letters, but for one that is added, dropped or replaced, or two that are swapped. */
  private static boolean hasSimilarSpelling(String sent, String name) {
    int at = Arrays.mismatch(sent.toCharArray(), name.toCharArray());
    if (at < 0 || name.length() < SHORTEST_WITH_TYPO) {
      return at < 0;
    }
    String one = sent.substring(at);
    String other = name.substring(at);
    return rest(one).equals(other)
        || one.equals(rest(other))
        || rest(one).equals(rest(other))
        || (one.length() > 1 && other.equals("" + one.charAt(1) + one.charAt(0) + rest(rest(one))));
  }

  private static String rest(String text) {
    return text.isEmpty() ? text : text.substring(1);
  }

  /** The same words in any order, perhaps with one missing or with more added. */
  private static boolean hasSimilarWords(NormalizedName sent, NormalizedName name) {
    int count = name.words().size();
    if (sent.words().containsAll(name.words())) {
      return sent.words().size() == count || count >= FEWEST_WORDS_WITH_MORE_ADDED;
    }
    return count > 1
        && count <= MOST_WORDS_WITH_ONE_MISSING
        && sent.words().size() == count - 1
        && name.words().containsAll(sent.words());
  }
}
