package dev.sluice.api.http.console;

import static java.util.Objects.requireNonNull;

import jakarta.servlet.Filter;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletResponse;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.web.servlet.FilterRegistration;
import org.springframework.core.Ordered;
import org.springframework.http.HttpHeaders;
import org.springframework.stereotype.Component;
import org.springframework.util.DigestUtils;
import org.springframework.web.context.request.ServletWebRequest;
import org.webjars.WebJarVersionLocator;

/**
 * Serves the console's files, and redirects a browser to them. Any other request goes on to the
 * API, which has another use for {@code /} and writes every refusal.
 *
 * <p>It runs before the security filters: the files hold no data, and the page is where one signs
 * in.
 */
@Component
@FilterRegistration(
    urlPatterns = {"/", "/console/*"},
    order = Ordered.HIGHEST_PRECEDENCE + 5)
final class ConsoleFilter implements Filter {
  private static final String ROOT = "/console/";
  private static final String POLICY =
      "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none';"
          + " object-src 'none'; require-trusted-types-for 'script'";

  /**
   * Browsers list HTML first in Accept. Java's HttpURLConnection does too, but follows it with
   * images.
   */
  private static final Pattern ASKS_FOR_A_PAGE =
      Pattern.compile("text/html(?!, image/gif)", Pattern.CASE_INSENSITIVE);

  private static final Pattern PATH = Pattern.compile("([a-z]+/)?[a-z-]+\\.(html|js|css|svg)");
  private static final Map<String, String> MEDIA_TYPES =
      Map.of(
          "html", "text/html;charset=UTF-8",
          "js", "text/javascript;charset=UTF-8",
          "css", "text/css;charset=UTF-8",
          "svg", "image/svg+xml");
  private static final Map<String, String> FROM_UPLOT =
      Map.of("vendor/uplot.js", "dist/uPlot.esm.js", "vendor/uplot.css", "dist/uPlot.min.css");

  /** Each is read from the class path once. Only files that exist are kept. */
  private final Map<String, ConsoleFile> files = new ConcurrentHashMap<>();

  /** The ETag depends on the bytes alone, so replicas agree on it and an upgrade changes it. */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  private record ConsoleFile(byte[] bytes, String mediaType, String tag) {}

  @Override
  public void doFilter(ServletRequest in, ServletResponse out, FilterChain chain)
      throws IOException, ServletException {
    var request = (HttpServletRequest) in;
    boolean reads = request.getMethod().equals("GET") || request.getMethod().equals("HEAD");
    if (!reads || !tryServe(request, (HttpServletResponse) out)) {
      chain.doFilter(in, out);
    }
  }

  private boolean tryServe(HttpServletRequest request, HttpServletResponse response)
      throws IOException {
    String path = request.getRequestURI().substring(request.getContextPath().length());
    if (path.equals("/")) {
      response.addHeader(HttpHeaders.VARY, HttpHeaders.ACCEPT);
    }
    if (path.equals("/console") || (path.equals("/") && asksForAPage(request))) {
      response.setStatus(HttpServletResponse.SC_FOUND);
      response.setHeader(HttpHeaders.LOCATION, "console/"); // Relative, to keep a proxy's prefix.
      return true;
    }
    if (!path.startsWith(ROOT)) {
      return false;
    }
    String name = path.equals(ROOT) ? "index.html" : path.substring(ROOT.length());
    ConsoleFile file =
        PATH.matcher(name).matches() ? files.computeIfAbsent(name, ConsoleFilter::read) : null;
    if (file != null) {
      send(file, request, response);
    }
    return file != null;
  }

  private static boolean asksForAPage(HttpServletRequest request) {
    String accept = request.getHeader(HttpHeaders.ACCEPT);
    return accept != null && ASKS_FOR_A_PAGE.matcher(accept).lookingAt();
  }

  private static void send(
      ConsoleFile file, HttpServletRequest request, HttpServletResponse response)
      throws IOException {
    response.setHeader("Content-Security-Policy", POLICY);
    response.setHeader("X-Content-Type-Options", "nosniff");
    response.setHeader(HttpHeaders.CACHE_CONTROL, "no-cache"); // The ETag is checked each time.
    if (!new ServletWebRequest(request, response).checkNotModified(file.tag())) {
      response.setContentType(file.mediaType());
      response.setContentLength(file.bytes().length);
      response.getOutputStream().write(file.bytes());
    }
  }

  private static @Nullable ConsoleFile read(String path) {
    try (InputStream in = ConsoleFilter.class.getResourceAsStream(resource(path))) {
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
