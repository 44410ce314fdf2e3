package dev.sluice.api.http.forward;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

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
import java.util.UUID;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.util.function.SingletonSupplier;

/**
 * The replicas that a request may be passed to. An owner's URL comes from shared storage, and the
 * request carries the caller's credentials, so the operator's list decides.
 */
public final class ForwardingAllowlist {
  private static final Pattern DNS_NAME =
      Pattern.compile("(%1$s\\.)*%1$s".formatted("[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?"));
  private static final Pattern IPV4 = Pattern.compile("\\d{1,3}(\\.\\d{1,3}){3}");

  private final Supplier<URI> self;
  private final String installation;
  private final Set<URI> urls = new HashSet<>();
  private final List<String> names = new ArrayList<>();

  /**
   * Takes settings that have passed {@link #check}.
   *
   * @param advertisedUrl asked once, at the first use
   * @param installation the same for all replicas that share their data
   */
  public ForwardingAllowlist(
      Supplier<String> advertisedUrl, List<String> peers, String installation) {
    self = SingletonSupplier.of(() -> requireNonNull(parse(advertisedUrl.get())))::obtain;
    this.installation = installation;
    for (String peer : peers) {
      URI url = parse(peer);
      if (url != null) {
        urls.add(url);
      } else {
        names.add(peer.toLowerCase(Locale.ROOT));
      }
    }
  }

  /**
   * Checks the settings.
   *
   * @param advertisedUrl empty for the default
   * @param peers each a URL, or a DNS name that stands for replicas on this one's scheme and port
   * @throws IllegalArgumentException with a sentence for the operator
   */
  public static void check(String advertisedUrl, List<String> peers) {
    if (!advertisedUrl.isEmpty() && parse(advertisedUrl) == null) {
      throw new IllegalArgumentException(
          "sluice.replicas.advertised-url must be where the peers reach this replica: a URL with no"
              + " path or password, such as http://10.0.0.5:8080.");
    }
    for (String peer : peers) {
      if (parse(peer) == null && !DNS_NAME.matcher(peer.toLowerCase(Locale.ROOT)).matches()) {
        throw new IllegalArgumentException(
            "Each of sluice.replicas.peers must be a URL with no path or password, such as"
                + " http://10.0.0.6:8080, or a DNS name with no port.");
      }
    }
  }

  /** This replica's URL in the one spelling that replicas compare. */
  String advertisedUrl() {
    return self.get().toString();
  }

  boolean isEmpty() {
    return urls.isEmpty() && names.isEmpty();
  }

  /** What a certificate may name in place of a peer's address: the first DNS name, if any. */
  @Nullable String sharedName() {
    return names.stream().filter(name -> !isAddress(name)).findFirst().orElse(null);
  }

  /** Tells this installation's replica with that URL from all others. It is no credential. */
  String idOf(String advertised) {
    return UUID.nameUUIDFromBytes((installation + " " + advertised).getBytes(UTF_8)).toString();
  }

  /** Where to send, or null if the URL is no peer's. It may look up a configured name. */
  @Nullable URI find(String advertised) {
    URI url = parse(advertised);
    if (url == null || urls.contains(url)) {
      return url;
    }
    if (isAddress(url.getHost())) {
      for (URI listed : urls) {
        if (sameSchemeAndPort(url, listed) && includes(addressesOf(listed.getHost()), url)) {
          return listed;
        }
      }
    }
    return sameSchemeAndPort(url, self.get()) && names.stream().anyMatch(name -> covers(name, url))
        ? url
        : null;
  }

  /** A name stands for its addresses, and for the names below it. */
  private static boolean covers(String name, URI url) {
    if (!isAddress(url.getHost())) {
      return url.getHost().endsWith("." + name);
    }
    List<InetAddress> addresses = addressesOf(name);
    if (addresses.isEmpty()) {
      throw ErrorCode.ENGINE_UNAVAILABLE.because(
          "The name %s in sluice.replicas.peers has no address. Try again shortly."
              .formatted(name));
    }
    return includes(addresses, url);
  }

  private static boolean includes(List<InetAddress> addresses, URI url) {
    return addressesOf(url.getHost()).stream().anyMatch(addresses::contains);
  }

  private static boolean sameSchemeAndPort(URI one, URI other) {
    return one.getScheme().equals(other.getScheme()) && one.getPort() == other.getPort();
  }

  private static boolean isAddress(String host) {
    return host.startsWith("[") || IPV4.matcher(host).matches();
  }

  private static List<InetAddress> addressesOf(String host) {
    try {
      return List.of(InetAddress.getAllByName(host));
    } catch (UnknownHostException e) {
      return List.of();
    }
  }

  /** In lower case and with its port, so that equal addresses are equal. Null if it is not one. */
  static @Nullable URI parse(String text) {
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
