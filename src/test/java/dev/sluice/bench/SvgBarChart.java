package dev.sluice.bench;

import java.util.List;
import java.util.Locale;
import org.springframework.web.util.HtmlUtils;

/** An SVG bar chart: a pair of bars for each comparison, each pair on its own scale from zero. */
final class SvgBarChart {
  private static final int WIDTH = 720;
  private static final int MARGIN = 16;
  private static final int BAR_LEFT = 150;
  private static final int BAR_WIDTH = 400;
  private static final int LINE = 20;
  private static final int PAIR_HEIGHT = 3 * LINE + 12;

  private final StringBuilder shapes = new StringBuilder();

  private SvgBarChart() {}

  static String of(List<PerformanceTarget> targets, String caption) {
    var chart = new SvgBarChart();
    int top = MARGIN;
    for (PerformanceTarget target : targets) {
      if (target.bound() != PerformanceTarget.RatioBound.UNDER) {
        chart.pair(target, top);
        top += PAIR_HEIGHT;
      }
    }
    chart.text(MARGIN, top, "fill=\"#59636e\"", caption);
    return """
        <svg xmlns="http://www.w3.org/2000/svg" width="%1$s" height="%2$s" viewBox="0 0 %1$s %2$s" \
        role="img" font-family="sans-serif" font-size="13" fill="#1f2328">
        <title>Benchmark results</title>
        <rect width="%1$s" height="%2$s" fill="#fff"/>
        %3$s</svg>
        """
        .formatted(WIDTH, top + LINE + MARGIN, chart.shapes);
  }

  private void pair(PerformanceTarget target, int top) {
    String better = target.bound() == PerformanceTarget.RatioBound.AT_LEAST ? "more" : "less";
    text(
        MARGIN,
        top,
        "font-weight=\"bold\"",
        String.format(
            Locale.ROOT, "%s: %.2f x (%s is better)", target.title(), target.ratio(), better));
    double scale = BAR_WIDTH / Math.max(target.ours().value(), target.base().value());
    bar(target.ours(), top + LINE, scale, "#0969da");
    bar(target.base(), top + 2 * LINE, scale, "#9aa4af");
  }

  private void bar(PerformanceTarget.Bar bar, int top, double scale, String colour) {
    int width = (int) Math.round(bar.value() * scale);
    text(BAR_LEFT - 8, top, "text-anchor=\"end\"", bar.label());
    shapes.append(
        "<rect x=\"%s\" y=\"%s\" width=\"%s\" height=\"16\" fill=\"%s\"/>\n"
            .formatted(BAR_LEFT, top + 1, width, colour));
    text(BAR_LEFT + width + 8, top, "text-anchor=\"start\"", bar.text());
  }

  private void text(int x, int top, String attribute, String text) {
    shapes.append(
        "<text x=\"%s\" y=\"%s\" %s>%s</text>\n"
            .formatted(x, top + 14, attribute, HtmlUtils.htmlEscape(text, "UTF-8")));
  }
}
