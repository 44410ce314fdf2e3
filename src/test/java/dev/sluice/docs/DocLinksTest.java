package dev.sluice.docs;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Follows the links between the Markdown pages. */
class DocLinksTest {
  private static final Path README = Path.of("README.md");
  private static final Pattern CODE_BLOCK = Pattern.compile("(?ms)^```.*?^```");
  private static final Pattern LOCAL_LINK = Pattern.compile("]\\((?!https?:)([^)#]*)#?([^)]*)\\)");
  private static final Pattern HEADING = Pattern.compile("(?m)^#+ (.*)$");

  private record PageLink(Path file, String anchor) {}

  @ParameterizedTest
  @MethodSource("pages")
  void everyLinkLeadsToAFileAndAHeading(Path page) throws IOException {
    for (PageLink link : links(page)) {
      assertThat(link.file()).as("A link in %s", page).exists();
      if (!link.anchor().isEmpty()) {
        assertThat(link.anchor()).as("%s in %s", link, page).isIn(anchors(link.file()));
      }
    }
  }

  @Test
  void theReadmeLinksToEveryPage() throws IOException {
    assertThat(links(README)).map(PageLink::file).containsAll(pagesIn("docs"));
  }

  static List<Path> pages() throws IOException {
    var pages = new ArrayList<>(List.of(README));
    pages.addAll(pagesIn("docs"));
    pages.addAll(pagesIn("examples"));
    return pages;
  }

  private static List<Path> pagesIn(String folder) throws IOException {
    try (Stream<Path> files = Files.walk(Path.of(folder))) {
      return files.filter(file -> file.toString().endsWith(".md")).sorted().toList();
    }
  }

  private static List<PageLink> links(Path page) throws IOException {
    return LOCAL_LINK
        .matcher(prose(page))
        .results()
        .map(
            link ->
                new PageLink(
                    link.group(1).isEmpty() ? page : page.resolveSibling(link.group(1)).normalize(),
                    link.group(2)))
        .toList();
  }

  /** As GitHub derives them from the headings. */
  private static List<String> anchors(Path page) throws IOException {
    return HEADING
        .matcher(prose(page))
        .results()
        .map(heading -> heading.group(1).toLowerCase(Locale.ROOT))
        .map(heading -> heading.replaceAll("[^\\w -]", "").replace(' ', '-'))
        .toList();
  }

  private static String prose(Path page) throws IOException {
    return CODE_BLOCK.matcher(Files.readString(page)).replaceAll("");
  }
}
