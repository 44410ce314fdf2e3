package dev.sluice.http.forward;

import dev.sluice.engine.ErrorCode;
import java.net.InetAddress;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.UnknownHostException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The replicas that a request may be passed to. An owner's URL comes from shared storage, and the
 * request carries the caller's credentials, so the operator's list decides.
 */
public final class Peers {
  private static final Pattern DNS_NAME = Pattern.compile("[a-z0-9-]+(\\.[a-z0-9-]+)*");
  private static final Pattern IPV4 = Pattern.compile("\\d{1,3}(\\.\\d{1,3}){3}");

  private final @Nullable URI self;
  private final Set<URI> urls = new HashSet<>();
  private final List<String> names = new ArrayList<>();

  /**
   * Checks the settings.
   *
   * @param advertisedUrl empty for a server without peers
   * @param peers each a URL, or a DNS name that stands for replicas on this one's scheme and port
   * @throws IllegalArgumentException with a sentence for the operator
   */
  public Peers(String advertisedUrl, List<String> peers) {
    self = parse(advertisedUrl);
    if (self == null && !(advertisedUrl.isEmpty() && peers.isEmpty())) {
      throw new IllegalArgumentException(
          "sluice.replicas.advertised-url must be where the peers reach this replica: a URL with no"
              + " path or password, such as http://10.0.0.5:8080.");
    }
    for (String peer : peers) {
      URI url = parse(peer);
      String name = peer.toLowerCase(Locale.ROOT);
      if (url != null) {
        urls.add(url);
      } else if (DNS_NAME.matcher(name).matches()) {
        names.add(name);
      } else {
        throw new IllegalArgumentException(
            "Each of sluice.replicas.peers must be a URL with no path or password, such as"
                + " http://10.0.0.6:8080, or a DNS name with no port.");
      }
    }
  }

  /** This replica's URL in the one spelling that replicas compare, or empty. */
  public String advertisedUrl() {
    return self == null ? "" : self.toString();
  }

  /** Where to send, or null if the URL is no peer's. It may look up a configured name. */
  @Nullable URI find(String advertised) {
    URI url = parse(advertised);
    if (url == null || urls.contains(url)) {
      return url;
    }
    boolean likeOurs =
        self != null && url.getScheme().equals(self.getScheme()) && url.getPort() == self.getPort();
    return likeOurs && names.stream().anyMatch(name -> covers(name, url.getHost())) ? url : null;
  }

  /** A name stands for its addresses, and for the names below it. */
  private static boolean covers(String name, String host) {
    if (!host.startsWith("[") && !IPV4.matcher(host).matches()) {
      return host.endsWith("." + name);
    }
    try {
      return List.of(InetAddress.getAllByName(name)).contains(InetAddress.getByName(host));
    } catch (UnknownHostException e) {
      throw ErrorCode.ENGINE_UNAVAILABLE.because(
          "The name %s in sluice.replicas.peers has no address. Try again shortly."
              .formatted(name));
    }
  }

  /** In lower case and with its port, so that equal addresses are equal. Null if it is not one. */
  private static @Nullable URI parse(String text) {
    try {
      var url = new URI(text.toLowerCase(Locale.ROOT));
      String origin = url.getScheme() + "://" + url.getRawAuthority();
      boolean secure = "https".equals(url.getScheme());
      if ((!secure && !"http".equals(url.getScheme()))
          || url.getHost() == null
          || url.getUserInfo() != null
          || url.getPort() > 0xffff
          || !List.of(origin, origin + "/").contains(url.toString())) {
        return null;
      }
      int port = url.getPort() >= 0 ? url.getPort() : (secure ? 443 : 80);
      return new URI(url.getScheme(), null, url.getHost(), port, null, null, null);
    } catch (URISyntaxException e) {
      return null;
    }
  }
}
