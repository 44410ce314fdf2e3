package dev.sluice.config;

import java.io.IOException;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.autoconfigure.web.server.ManagementPortType;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.web.server.Ssl;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.Environment;
import org.springframework.core.env.MapPropertySource;

/**
 * Where the server listens.
 *
 * @param address null for every interface, which is what an empty {@code server.address} means
 * @param management the address for health and metrics, likewise
 * @param tls whether it speaks HTTPS
 */
public record ListenAddress(
    @Nullable InetAddress address, @Nullable InetAddress management, boolean tls) {
  private static final String ADDRESS = "server.address";
  private static final String MANAGEMENT_ADDRESS = "management.server.address";
  private static final int MAX_PORT = 65_535;

  /**
   * Binds a separate management port to {@code server.address}. Spring's default is every
   * interface.
   */
  static void applyToManagementPort(ConfigurableEnvironment environment) {
    if (ManagementPortType.get(environment) == ManagementPortType.DIFFERENT) {
      Map<String, Object> fallback = Map.of(MANAGEMENT_ADDRESS, "${" + ADDRESS + ":}");
      environment.getPropertySources().addLast(new MapPropertySource("management", fallback));
    }
  }

  static ListenAddress of(Environment environment) {
    Binder binder = Binder.get(environment);
    int port = binder.bind("server.port", Integer.class).orElseGet(() -> 0);
    if (port < 0 || port > MAX_PORT) {
      throw new BadSettingException(
          "server.port must be from 1 to 65535, or 0 for any free port, not " + port + ".");
    }
    String management =
        environment.containsProperty(MANAGEMENT_ADDRESS) ? MANAGEMENT_ADDRESS : ADDRESS;
    return new ListenAddress(
        binder.bind(ADDRESS, InetAddress.class).orElse(null),
        binder.bind(management, InetAddress.class).orElse(null),
        Ssl.isEnabled(binder.bind("server.ssl", Ssl.class).orElse(null)));
  }

  boolean loopback() {
    return address != null && address.isLoopbackAddress();
  }

  void requireAllowedBy(SecuritySettings security) {
    if (!security.needsKey() && !security.allowAnonymous()) {
      requireLoopback(ADDRESS, address, "read and delete every topic");
      requireLoopback(MANAGEMENT_ADDRESS, management, "read the metrics, which name every topic");
    }
  }

  public String url(int port) {
    return (tls ? "https://" : "http://") + host(address) + ":" + port;
  }

  /** Like {@link #url}, but with one of this machine's addresses in place of a wildcard. */
  String reachableUrl(int port) {
    boolean specific = address != null && !address.isAnyLocalAddress();
    return new ListenAddress(specific ? address : machineAddress(), management, tls).url(port);
  }

  /** The address of the first interface that other machines can reach, preferring IPv4. */
  private static InetAddress machineAddress() {
    try {
      var candidates = new ArrayList<InetAddress>();
      for (NetworkInterface each :
          NetworkInterface.networkInterfaces()
              .sorted(Comparator.comparingInt(NetworkInterface::getIndex))
              .toList()) {
        if (each.isUp() && !each.isLoopback()) {
          each.inetAddresses().filter(one -> !one.isLinkLocalAddress()).forEach(candidates::add);
        }
      }
      InetAddress first =
          candidates.stream()
              .min(Comparator.comparing(Inet6Address.class::isInstance))
              .orElse(InetAddress.getLoopbackAddress());
      return InetAddress.getByAddress(first.getAddress()); // Without the name of its interface.
    } catch (IOException noInterfaces) {
      return InetAddress.getLoopbackAddress();
    }
  }

  private static void requireLoopback(String setting, @Nullable InetAddress address, String harm) {
    if (address == null || !address.isLoopbackAddress()) {
      throw new BadSettingException(
          ("%s is %s, where anyone who reaches this machine could %s. Use 127.0.0.1, add a key"
                  + " under sluice.security.keys, or accept that with"
                  + " sluice.security.allow-anonymous=true.")
              .formatted(setting, host(address), harm));
    }
  }

  private static String host(@Nullable InetAddress address) {
    if (address == null) {
      return "0.0.0.0";
    }
    String literal = address.getHostAddress();
    return address instanceof Inet6Address ? "[" + literal + "]" : literal;
  }
}
