package dev.sluice.security;

import static dev.sluice.engine.ErrorCode.FORBIDDEN;

import dev.sluice.engine.Names;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Stops foreign web pages from calling the server through a visitor's browser. A cross-site request
 * is recognised by its {@code Origin}. DNS rebinding, where a page points its own name at
 * 127.0.0.1, is recognised by its {@code Host}.
 */
final class CrossSiteRequestRules {
  private static final Pattern LOOPBACK_NAME =
      Pattern.compile(
          "127(\\.\\d{1,3}){3}|(.+\\.)?localhost\\.?|\\[(::|(0{1,4}:){7})0{0,3}1]",
          Pattern.CASE_INSENSITIVE);

  private final Set<String> allowedOrigins;

  /** False with keys, since a page that reaches the server then still lacks a key. */
  private final boolean checksHost;

  CrossSiteRequestRules(SecurityOptions options) {
    allowedOrigins =
        options.allowedOrigins().stream()
            .map(CrossSiteRequestRules::normalized)
            .collect(Collectors.toUnmodifiableSet());
    checksHost = options.loopback() && !options.needsKey();
  }

  /** Refuses a host name, given without its port, that a page could have chosen. */
  void checkHost(String name) {
    if (checksHost && !isLoopbackName(name)) {
      throw FORBIDDEN.because(
          "This server listens on loopback, and the Host %s is not a loopback name. Use localhost"
                  .formatted(Names.quote(name))
              + " or 127.0.0.1; a proxy must send one of those.");
    }
  }

  /**
   * Refuses an origin that is neither listed nor the server's own.
   *
   * @param host the Host header, with its port
   */
  void checkOrigin(String origin, @Nullable String host) {
    String given = normalized(origin);
    if (!allowedOrigins.contains(given) && !isOwn(given, host)) {
      throw FORBIDDEN.because(
          "Pages from the origin %s may not call this server. To allow them, add the origin to"
                  .formatted(Names.quote(origin))
              + " sluice.security.allowed-origins.");
    }
  }

  /** Either scheme passes, since a proxy in front may have ended TLS. */
  private static boolean isOwn(String given, @Nullable String host) {
    return host != null
        && (given.equals(normalized("http://" + host))
            || given.equals(normalized("https://" + host)));
  }

  private static boolean isLoopbackName(String name) {
    return name.equals("127.0.0.1")
        || name.equals("localhost")
        || LOOPBACK_NAME.matcher(name).matches();
  }

  /** As a browser writes an origin: in lower case, and without the scheme's default port. */
  private static String normalized(String origin) {
    String lower = origin.toLowerCase(Locale.ROOT);
    String defaultPort = lower.startsWith("https:") ? ":443" : ":80";
    return lower.endsWith(defaultPort)
        ? lower.substring(0, lower.length() - defaultPort.length())
        : lower;
  }
}
