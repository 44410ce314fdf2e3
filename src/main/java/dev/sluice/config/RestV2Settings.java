package dev.sluice.config;

import dev.sluice.api.http.restproxy.RestProxyOptions;
import dev.sluice.engine.ConsumerOptions.Dialect;
import dev.sluice.engine.ConsumerOptions.OffsetReset;
import dev.sluice.engine.Names;
import java.time.Duration;
import java.util.List;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.security.web.util.matcher.IpAddressMatcher;

/** {@code sluice.rest-v2}. */
record RestV2Settings(
    @DefaultValue("true") boolean enabled,
    @DefaultValue("auto") Dialect dialect,
    @DefaultValue("by-dialect") DefaultReset autoOffsetReset,
    @DefaultValue("5m") Duration idleTimeout,
    @DefaultValue("true") boolean repeatAfterReset,
    @DefaultValue("") String baseUrl,
    @DefaultValue List<String> trustedProxies) {
  /** Where an instance starts that does not say. */
  enum DefaultReset {
    BY_DIALECT,
    EARLIEST,
    LATEST,
    NONE
  }

  RestV2Settings {
    Settings.requireDuration("rest-v2.idle-timeout", idleTimeout, 500);
    if (!baseUrl.matches("|https?://[\\w.:\\[\\]-]+(/[\\w./~%-]*)?")) {
      // The value is not repeated: a URL may hold a password.
      throw new BadSettingException(
          "sluice.rest-v2.base-url must be a URL with no user or query, such as https://kafka.example.com.");
    }
    for (String proxy : trustedProxies) {
      if (!isAddressOrRange(proxy)) {
        throw Settings.refusal(
            "rest-v2.trusted-proxies",
            "a list of addresses or ranges such as 10.0.0.0/8",
            Names.quote(proxy));
      }
    }
  }

  RestProxyOptions toOptions() {
    OffsetReset reset =
        switch (autoOffsetReset) {
          case BY_DIALECT -> null;
          case EARLIEST -> OffsetReset.EARLIEST;
          case LATEST -> OffsetReset.LATEST;
          case NONE -> OffsetReset.NONE;
        };
    return new RestProxyOptions(
        dialect,
        reset,
        idleTimeout,
        repeatAfterReset,
        baseUrl.replaceFirst("/+$", ""),
        trustedProxies);
  }

  private static boolean isAddressOrRange(String text) {
    try {
      var unused = new IpAddressMatcher(text);
      return true;
    } catch (IllegalArgumentException e) {
      return false;
    }
  }
}
