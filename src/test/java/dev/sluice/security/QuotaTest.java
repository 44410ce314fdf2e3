package dev.sluice.security;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.security.SecurityOptions.RateLimits;
import io.github.bucket4j.TimeMeter;
import org.junit.jupiter.api.Test;

class QuotaTest implements TimeMeter {
  private long nowMs;

  @Test
  void aSecondsRequestsPassAtOnceHoweverLongItWasQuiet() {
    Quota quota = new Quota(new RateLimits(4, 0), this);
    nowMs = 60_000;

    for (int i = 0; i < 4; i++) {
      assertThat(quota.admit(1 << 30)).isZero();
    }
    assertThat(quota.admit(0)).isEqualTo(MILLISECONDS.toNanos(250));
    nowMs += 250;
    assertThat(quota.admit(0)).isZero();
  }

  @Test
  void aDebtIsPaidOffAtTheRateAndRefusalsAddNothingToIt() {
    Quota quota = new Quota(new RateLimits(1, 1000), this);

    assertThat(quota.admit(2500)).isZero();
    quota.charge(500);
    assertThat(quota.admit(2500)).isEqualTo(MILLISECONDS.toNanos(2001));
    nowMs = 2000;
    assertThat(quota.admit(2500)).isEqualTo(MILLISECONDS.toNanos(1));
    nowMs = 2001;
    assertThat(quota.admit(2500)).isZero();
  }

  @Override
  public long currentTimeNanos() {
    return MILLISECONDS.toNanos(nowMs);
  }

  @Override
  public boolean isWallClockBased() {
    return false;
  }
}
