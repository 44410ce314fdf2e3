package dev.sluice.api.http.console;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.util.DigestUtils;
import org.webjars.WebJarVersionLocator;

/** The console's files, each read from the class path once. Only files that exist are kept. */
final class ConsoleFiles {
  private static final Pattern PATH = Pattern.compile("([a-z]+/)?[a-z-]+\\.(html|js|css|svg)");
  private static final Map<String, String> MEDIA_TYPES =
      Map.of(
          "html", "text/html;charset=UTF-8",
          "js", "text/javascript;charset=UTF-8",
          "css", "text/css;charset=UTF-8",
          "svg", "image/svg+xml");
  private static final Map<String, String> FROM_UPLOT =
      Map.of("vendor/uplot.js", "dist/uPlot.esm.js", "vendor/uplot.css", "dist/uPlot.min.css");

  private final Map<String, ConsoleFile> found = new ConcurrentHashMap<>();

  /** The ETag depends on the bytes alone, so replicas agree on it and an upgrade changes it. */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  record ConsoleFile(byte[] bytes, String mediaType, String tag) {}

  /** The file at a path below {@code /console/}, or null if there is none. */
  @Nullable ConsoleFile find(String path) {
    return PATH.matcher(path).matches() ? found.computeIfAbsent(path, ConsoleFiles::read) : null;
  }

  private static @Nullable ConsoleFile read(String path) {
    try (InputStream in = ConsoleFiles.class.getResourceAsStream(resource(path))) {
      if (in == null) {
        return null;
      }
      byte[] bytes = in.readAllBytes();
      String mediaType = requireNonNull(MEDIA_TYPES.get(path.substring(path.indexOf('.') + 1)));
      return new ConsoleFile(bytes, mediaType, DigestUtils.md5DigestAsHex(bytes));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static String resource(String path) {
    String inUplot = FROM_UPLOT.get(path);
    return inUplot == null
        ? "/console/" + path
        : "/" + new WebJarVersionLocator().fullPath("uplot", inUplot);
  }
}
