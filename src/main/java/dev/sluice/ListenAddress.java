package dev.sluice;

import java.net.Inet6Address;
import java.net.InetAddress;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.web.server.Ssl;
import org.springframework.core.env.Environment;

/**
 * Where the server listens.
 *
 * @param address null for every interface, which is what an empty {@code server.address} means
 * @param tls whether it speaks HTTPS
 */
record ListenAddress(@Nullable InetAddress address, boolean tls) {
  private static final int MAX_PORT = 65_535;

  static ListenAddress of(Environment environment) {
    Binder binder = Binder.get(environment);
    int port = binder.bind("server.port", Integer.class).orElseGet(() -> 0);
    if (port < 0 || port > MAX_PORT) {
      throw new BadSettingException(
          "server.port must be from 1 to 65535, or 0 for any free port, not " + port + ".");
    }
    return new ListenAddress(
        binder.bind("server.address", InetAddress.class).orElse(null),
        Ssl.isEnabled(binder.bind("server.ssl", Ssl.class).orElse(null)));
  }

  boolean loopback() {
    return address != null && address.isLoopbackAddress();
  }

  void requireAllowedBy(SecuritySettings security) {
    if (!loopback() && !security.needsKey() && !security.allowAnonymous()) {
      throw new BadSettingException(
          "server.address is "
              + host()
              + ", where anyone who reaches this machine could read and delete every topic. Use"
              + " 127.0.0.1, add a key under sluice.security.keys, or accept that with"
              + " sluice.security.allow-anonymous=true.");
    }
  }

  String url(int port) {
    return (tls ? "https://" : "http://") + host() + ":" + port;
  }

  private String host() {
    if (address == null) {
      return "0.0.0.0";
    }
    String literal = address.getHostAddress();
    return address instanceof Inet6Address ? "[" + literal + "]" : literal;
  }
}
