package dev.sluice.testkit.client;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** One answer of {@code /actuator/prometheus}, by series: {@code name{label="value"}}. */
public record MetricsScrape(Map<String, Double> samples) {
  public static MetricsScrape of(TestClient http) {
    return parse(http.get("/actuator/prometheus").expect(200).text());
  }

  public static MetricsScrape parse(String answer) {
    var samples = new TreeMap<String, Double>();
    for (String line : answer.lines().toList()) {
      if (!line.startsWith("#")) {
        int gap = line.lastIndexOf(' ');
        samples.put(line.substring(0, gap), Double.valueOf(line.substring(gap + 1)));
      }
    }
    return new MetricsScrape(samples);
  }

  /** A series is written with single quotes, and formatted with the arguments. */
  public double value(String series, Object... arguments) {
    String key = TestJson.text(series, arguments);
    assertThat(samples.keySet()).contains(key);
    return samples.get(key);
  }

  public MetricsScrape has(double expected, String series, Object... arguments) {
    assertThat(value(series, arguments)).as(series, arguments).isEqualTo(expected);
    return this;
  }

  /** No series has this in its name or its labels. */
  public MetricsScrape lacks(String text) {
    assertThat(samples.keySet()).noneMatch(series -> series.contains(text));
    return this;
  }

  public Set<String> names() {
    return samples.keySet().stream()
        .map(series -> series.replaceFirst("\\{.*", ""))
        .collect(Collectors.toSet());
  }
}
