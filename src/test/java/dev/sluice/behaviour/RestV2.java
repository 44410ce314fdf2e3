package dev.sluice.behaviour;

import java.net.http.HttpRequest.BodyPublishers;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Requests as the clients of Kafka REST v2 make them. Bodies are as for {@link Json#text}. */
record RestV2(Client http) {
  static final String GENERIC = "application/vnd.kafka.v2+json";

  static String typeOf(String format) {
    return "application/vnd.kafka." + format + ".v2+json";
  }

  /** Headers alternate between name and value. An empty body is none. */
  Reply send(String method, String path, String body, String... headers) {
    var request =
        http.request(path)
            .method(
                method,
                body.isEmpty()
                    ? BodyPublishers.noBody()
                    : BodyPublishers.ofString(Json.text(body)));
    return http.send(headers.length == 0 ? request : request.headers(headers));
  }

  Reply post(String path, String body, Object... arguments) {
    return send("POST", path, Json.text(body, arguments), "Content-Type", GENERIC);
  }

  /** Produces records, given as the JSON between the list's brackets. */
  Reply produce(String target, String format, String records, Object... arguments) {
    return send(
        "POST",
        "/topics/" + target,
        Json.text("{'records':[" + records + "]}", arguments),
        "Content-Type",
        typeOf(format));
  }

  Instance create(String group, String options) {
    Reply created = post("/consumers/" + group, options).expect(200);
    return new Instance(
        this,
        "/consumers/" + group + "/instances/" + created.at("/instance_id").stringValue(),
        created);
  }

  /** An instance that reads a topic as JSON from its beginning. */
  Instance subscribed(String group, String topic, String moreOptions) {
    String more = moreOptions.isEmpty() ? "" : "," + moreOptions;
    return create(group, "{'format':'json','auto.offset.reset':'earliest'" + more + "}")
        .subscribe(topic);
  }

  record Instance(RestV2 v2, String path, Reply created) {
    Reply get(String route) {
      return v2.http.get(path + "/" + route);
    }

    Reply post(String route, String body, Object... arguments) {
      return v2.post(path + "/" + route, body, arguments);
    }

    Instance subscribe(String topic) {
      post("subscription", "{'topics':['%s']}", topic).expect(204);
      return this;
    }

    Reply assign(String topic, int partition) {
      return post(
          "assignments", "{'partitions':[{'topic':'%s','partition':%s}]}", topic, partition);
    }

    /** A poll that does not wait. */
    Reply poll() {
      return get("records?timeout=0");
    }

    /** A poll that waits for long. */
    CompletableFuture<Reply> pollLater() {
      return v2.http.sendAsync(v2.http.request(path + "/records?timeout=30000"));
    }

    /** The next poll's values, where they are the numbers that {@link Client#fill} writes. */
    List<Integer> values() {
      return valuesOf(poll());
    }

    /** Sends an offset in partition 0 as a commit or a seek. */
    Reply send(String route, String topic, long offset) {
      return post(route, "{'offsets':[{'topic':'%s','partition':0,'offset':%s}]}", topic, offset);
    }

    Reply committed(String topic, int partition) {
      String body = Json.text("{'partitions':[{'topic':'%s','partition':%s}]}", topic, partition);
      return v2.send("GET", path + "/offsets", body, "Content-Type", GENERIC).expect(200);
    }

    Reply delete() {
      return v2.http.delete(path);
    }
  }

  static List<Integer> valuesOf(Reply poll) {
    return poll.expect(200)
        .json()
        .valueStream()
        .map(record -> record.path("value").intValue())
        .toList();
  }
}
