import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;

/** A producer and a consumer for Sluice. docs/clients.md describes them. */
public final class Client {
  private static final String URL = System.getenv().getOrDefault("SLUICE_URL", "");
  private static final String API =
      (URL.isEmpty() ? "http://localhost:8080" : URL.replaceAll("/+$", "")) + "/v1";
  private static final String KEY = System.getenv().getOrDefault("SLUICE_KEY", "").strip();
  private static final HttpClient HTTP =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
  private static volatile boolean stopping;

  private Client() {}

  public static void main(String[] args) throws InterruptedException {
    if (args.length != 3 || !List.of("produce", "consume").contains(args[0])) {
      System.err.println("Usage: produce TOPIC KEY_POINTER | consume TOPIC GROUP");
      System.exit(2);
    }
    var status = new CompletableFuture<Integer>();
    try {
      if (args[0].equals("produce")) {
        produce(args[1], args[2]);
      } else {
        // A signal starts the hook, which lets the loop finish and then sets the exit status.
        Runnable stop =
            () -> {
              stopping = true;
              Runtime.getRuntime().halt(status.join());
            };
        Runtime.getRuntime().addShutdownHook(new Thread(stop));
        consume(args[1], args[2]);
      }
      status.complete(0);
    } catch (IOException failure) {
      System.err.println(failure.getMessage());
    } finally {
      status.complete(1);
    }
    System.exit(status.join());
  }

  private static void produce(String topic, String keyPointer)
      throws IOException, InterruptedException {
    Map<?, ?> opened = post("/producers", "{}");
    String path =
        "/topics/%s/raw?split=lines&keyPointer=%s&producer=%s&epoch=%s&sequence="
            .formatted(
                URLEncoder.encode(topic, UTF_8),
                URLEncoder.encode(keyPointer, UTF_8),
                opened.get("producer"),
                opened.get("epoch"));
    long sequence = (Long) opened.get("nextSequence");
    try {
      var chunk = new byte[65536];
      for (int length; (length = System.in.read(chunk)) > 0; ) {
        var lines = new ByteArrayOutputStream();
        lines.write(chunk, 0, length);
        for (int last = chunk[length - 1]; last != '\n' && (last = System.in.read()) >= 0; ) {
          lines.write(last);
        }
        if (!lines.toString(UTF_8).isBlank()) {
          call("POST", path + sequence++, lines.toByteArray());
        }
      }
    } finally {
      delete("/producers/" + opened.get("producer"));
    }
  }

  private static void consume(String topic, String group) throws IOException, InterruptedException {
    // With a name, a repeated join replaces the first. As text, no number in a value is rounded.
    String options =
        "{\"group\": %s, \"topics\": [%s], \"name\": \"%s\", \"valueFormat\": \"text\"}"
            .formatted(Json.quote(group), Json.quote(topic), UUID.randomUUID());
    while (!stopping) {
      Map<?, ?> consumer = post("/consumers", options);
      String path = "/consumers/" + consumer.get("id");
      try {
        poll(path, (String) consumer.get("cursor"));
      } catch (Refused refusal) {
        if (!List.of("consumer-evicted", "consumer-not-found").contains(refusal.code)) {
          throw refusal;
        }
        System.err.println("Joining again after " + refusal.getMessage());
      } finally {
        delete(path);
      }
    }
  }

  private static void poll(String path, String cursor) throws IOException, InterruptedException {
    while (!stopping) {
      Map<?, ?> batch = post(path + "/poll", "{\"cursor\": \"" + cursor + "\", \"waitMs\": 1000}");
      cursor = (String) batch.get("cursor");
      List<?> records = (List<?>) batch.get("records");
      List<?> skipped = batch.get("skipped") instanceof List<?> gaps ? gaps : List.of();
      skipped.forEach(gap -> System.err.println("Deleted before it was read: " + gap));
      for (Object record : records) {
        handle((Map<?, ?>) record);
      }
      try {
        if (!records.isEmpty() || !skipped.isEmpty()) {
          post(path + "/commit", "{\"cursor\": \"" + cursor + "\"}");
        }
      } catch (Refused refusal) {
        if (!refusal.code.equals("stale-cursor")) { // After a restart. The next poll rewinds.
          throw refusal;
        }
      }
    }
  }

  /** Your work goes here. If it throws, the batch is not committed. */
  private static void handle(Map<?, ?> record) throws IOException {
    String line =
        "%s\t%s\t%s\t%s\n"
            .formatted(
                record.get("partition"),
                record.get("offset"),
                show(record, "key"),
                show(record, "value"));
    System.out.write(line.getBytes(UTF_8));
    if (System.out.checkError()) {
      throw new IOException("The output is closed");
    }
  }

  private static String show(Map<?, ?> record, String field) {
    return ("base64".equals(record.get(field + "Format")) ? "base64:" : "") + record.get(field);
  }

  private static Map<?, ?> post(String path, String json) throws Refused, InterruptedException {
    return Json.parse(call("POST", path, json.getBytes(UTF_8)));
  }

  private static void delete(String path) throws InterruptedException {
    try {
      call("DELETE", path, new byte[0]);
    } catch (Refused ignored) {
      // It is gone already, or will time out.
    }
  }

  /** Repeats a request until its answer is final. A sequence, cursor or name makes that safe. */
  private static String call(String method, String path, byte[] body)
      throws Refused, InterruptedException {
    var request =
        HttpRequest.newBuilder(URI.create(API + path))
            .method(method, BodyPublishers.ofByteArray(body))
            .header("Content-Type", "application/json");
    if (!KEY.isEmpty()) {
      request.header("Authorization", "Bearer " + KEY);
    }
    for (int attempt = 0; ; attempt++) {
      long delayMs = 100L << Math.min(attempt, 6);
      Refused failure;
      try {
        // A request's own timeout would not cover the body of the answer.
        var response =
            HTTP.sendAsync(request.build(), BodyHandlers.ofString(UTF_8))
                .orTimeout(30, TimeUnit.SECONDS)
                .get();
        if (response.statusCode() < 300) {
          return response.body();
        }
        failure = refusal(response);
        String after = response.headers().firstValue("Retry-After").orElse("");
        delayMs = after.matches("[0-9]{1,9}") ? 1000 * Long.parseLong(after) : delayMs;
      } catch (ExecutionException lost) {
        failure = new Refused("no-answer", lost.getCause(), true);
      }
      if (!failure.retriable || (stopping && attempt >= 4)) {
        throw failure;
      }
      System.err.println("Trying again after " + failure.getMessage());
      Thread.sleep(delayMs);
    }
  }

  private static Refused refusal(HttpResponse<String> response) {
    String type = response.headers().firstValue("Content-Type").orElse("");
    if (!type.startsWith("application/problem+json")) { // A proxy spoke, not Sluice.
      int status = response.statusCode();
      return new Refused("http", status, status >= 500 || status == 429);
    }
    Map<?, ?> problem = Json.parse(response.body());
    return new Refused(
        (String) problem.get("code"), problem.get("detail"), (Boolean) problem.get("retriable"));
  }

  private static final class Refused extends IOException {
    private static final long serialVersionUID = 1;
    final String code;
    final boolean retriable;

    Refused(String code, Object detail, boolean retriable) {
      super(code + ": " + detail);
      this.code = code;
      this.retriable = retriable;
    }
  }

  /** The JDK has no JSON. This reads Sluice's answers only; use a library in its place. */
  private static final class Json {
    private final String text;
    private int at;

    private Json(String text) {
      this.text = text;
    }

    static String quote(String text) {
      return text.chars()
          .mapToObj("\\u%04x"::formatted)
          .collect(Collectors.joining("", "\"", "\""));
    }

    static Map<?, ?> parse(String text) {
      return (Map<?, ?>) new Json(text).value();
    }

    private Object value() {
      if (take('{')) {
        var fields = new LinkedHashMap<Object, Object>();
        while (!take('}')) {
          fields.put(value(), value());
        }
        return fields;
      }
      if (take('[')) {
        var items = new ArrayList<Object>();
        while (!take(']')) {
          items.add(value());
        }
        return items;
      }
      return take('"') ? string() : literal();
    }

    /** Passes over separators, and then over the expected character if it is next. */
    private boolean take(char expected) {
      while (" \t\r\n,:".indexOf(text.charAt(at)) >= 0) {
        at++;
      }
      boolean found = text.charAt(at) == expected;
      at += found ? 1 : 0;
      return found;
    }

    private String string() {
      var string = new StringBuilder();
      for (char next; (next = text.charAt(at++)) != '"'; ) {
        if (next != '\\') {
          string.append(next);
        } else if ((next = text.charAt(at++)) == 'u') {
          string.append((char) Integer.parseInt(text, at, at += 4, 16));
        } else {
          string.append("\"\\/\b\f\n\r\t".charAt("\"\\/bfnrt".indexOf(next)));
        }
      }
      return string.toString();
    }

    private Object literal() {
      int start = at;
      while (" \t\r\n,]}".indexOf(text.charAt(at)) < 0) {
        at++;
      }
      String word = text.substring(start, at);
      return switch (word) {
        case "null" -> null;
        case "true", "false" -> Boolean.valueOf(word);
        default -> Long.valueOf(word);
      };
    }
  }
}
