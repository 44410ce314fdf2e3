package dev.sluice.api.http.console;

import dev.sluice.api.http.console.ConsoleFiles.ConsoleFile;
import jakarta.servlet.Filter;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletResponse;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.regex.Pattern;
import org.springframework.boot.web.servlet.FilterRegistration;
import org.springframework.core.Ordered;
import org.springframework.http.HttpHeaders;
import org.springframework.stereotype.Component;
import org.springframework.web.context.request.ServletWebRequest;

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

  private final ConsoleFiles files = new ConsoleFiles();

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
    ConsoleFile file = files.find(path.equals(ROOT) ? "index.html" : path.substring(ROOT.length()));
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
    response.setHeader(
        HttpHeaders.CACHE_CONTROL, "no-cache"); // Checked against the ETag each time.
    if (!new ServletWebRequest(request, response).checkNotModified(file.tag())) {
      response.setContentType(file.mediaType());
      response.setContentLength(file.bytes().length);
      response.getOutputStream().write(file.bytes());
    }
  }
}
