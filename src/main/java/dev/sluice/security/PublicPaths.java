package dev.sluice.security;

import jakarta.servlet.http.HttpServletRequest;
import java.util.List;

/** The paths that can be read without a key: health, the API's description, and static pages. */
final class PublicPaths {
  /** Each also covers the paths below it. */
  private static final List<String> ROOTS =
      List.of(
          "/actuator/health",
          "/healthy",
          "/ready",
          "/_health",
          "/status/ready",
          "/v3/api-docs",
          "/v3/api-docs.yaml",
          "/swagger-ui",
          "/swagger-ui.html",
          "/console");

  private PublicPaths() {}

  /**
   * Tomcat resolves escapes, dots and semicolons in a path, and Spring only some of them. A path
   * that has any is never public, so that the two cannot disagree about a public one.
   */
  static boolean include(HttpServletRequest request) {
    String method = request.getMethod();
    if (!method.equals("GET") && !method.equals("HEAD")) {
      return false;
    }
    String path = request.getServletPath();
    for (String root : ROOTS) {
      if (path.startsWith(root)
          && (path.length() == root.length() || path.charAt(root.length()) == '/')) {
        return request.getRequestURI().equals(request.getContextPath() + path);
      }
    }
    return false;
  }
}
