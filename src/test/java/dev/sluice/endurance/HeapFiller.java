package dev.sluice.endurance;

import dev.sluice.testkit.client.TestClient;
import dev.sluice.testkit.client.TestResponse;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** The ways to fill a server with stored state. Each has the topic {@code main} to begin with. */
enum HeapFiller {
  TOPICS {
    @Override
    TestResponse add(TestClient http, int n) {
      return create(http, longName(n), 1, "");
    }
  },
  PARTITIONS {
    @Override
    TestResponse add(TestClient http, int n) {
      return create(http, "t" + n, 1_000, "");
    }
  },
  /** Partitions take most of the room first, or this would need hundreds of thousands of files. */
  SEGMENTS {
    @Override
    void prepare(TestClient http) {
      create(http, "small", 1, "'segment.bytes':'1024'").expect(201);
      FullHeapRun.fill(n -> PARTITIONS.add(http, n));
    }

    @Override
    TestResponse add(TestClient http, int n) {
      return http.produce("small", list(200, i -> "{'value':'" + "x".repeat(900) + "'}"));
    }
  },
  GROUPS {
    @Override
    TestResponse add(TestClient http, int n) {
      return reset(http, longName(n), 1, "");
    }
  },
  OFFSETS {
    @Override
    TestResponse add(TestClient http, int n) {
      return reset(http, "g" + n, PARTITIONS_OF_MAIN, "");
    }
  },
  METADATA {
    @Override
    TestResponse add(TestClient http, int n) {
      return reset(http, "g" + n, 100, ",'metadata':'" + "€".repeat(1_000) + "'");
    }
  },
  CONSUMERS {
    @Override
    TestResponse add(TestClient http, int n) {
      return join(http, longName(n), "'topics':['" + longName(n) + "']");
    }
  },
  /** Each consumer reads and commits all partitions, which is when they take the most heap. */
  SUBSCRIPTIONS {
    @Override
    void prepare(TestClient http) {
      http.produce("main", list(PARTITIONS_OF_MAIN, p -> "{'partition':" + p + ",'value':1}"))
          .expect(200);
    }

    @Override
    TestResponse add(TestClient http, int n) {
      TestResponse joined = join(http, "g" + n, "'topics':['main']");
      if (joined.status() == 201) {
        String path = "/v1/consumers/" + joined.at("/id").stringValue();
        TestResponse polled =
            http.post(
                path + "/poll",
                "{'cursor':'%s','maxRecords':%s}",
                joined.cursor(),
                PARTITIONS_OF_MAIN);
        http.post(path + "/commit", "{'cursor':'%s'}", polled.expect(200).cursor()).expect(200);
      }
      return joined;
    }
  },
  ASSIGNMENTS {
    @Override
    TestResponse add(TestClient http, int n) {
      return join(
          http,
          "g" + n,
          "'partitions':["
              + list(PARTITIONS_OF_MAIN, p -> "{'topic':'main','partition':" + p + "}")
              + "]");
    }
  },
  PATTERNS {
    @Override
    TestResponse add(TestClient http, int n) {
      return join(http, "g" + n, "'pattern':'m" + "\\\\pL".repeat(10) + "[a-z]{500}'");
    }
  },
  /** New topics under groups that subscribed by pattern. */
  MATCHES {
    @Override
    void prepare(TestClient http) {
      IntStream.range(0, 30).forEach(g -> join(http, "g" + g, "'pattern':'t.*'").expect(201));
    }

    @Override
    TestResponse add(TestClient http, int n) {
      return PARTITIONS.add(http, n);
    }
  },
  PRODUCERS {
    @Override
    TestResponse add(TestClient http, int n) {
      return http.post("/v1/producers", "{'name':'%s'}", longName(n));
    }
  };

  static final int PARTITIONS_OF_MAIN = 2_000;

  void prepare(TestClient http) {}

  /** Adds the n-th portion. */
  abstract TestResponse add(TestClient http, int n);

  private static TestResponse create(TestClient http, String topic, int partitions, String config) {
    return http.post(
        "/v1/topics", "{'name':'%s','partitions':%s,'config':{" + config + "}}", topic, partitions);
  }

  private static TestResponse join(TestClient http, String group, String interest) {
    return http.post(
        "/v1/consumers",
        "{'group':'%s','sessionTimeoutMs':1800000,'maxPollIntervalMs':1800000," + interest + "}",
        group);
  }

  private static TestResponse reset(TestClient http, String group, int partitions, String more) {
    return http.put(
        "/v1/groups/" + group + "/offsets",
        "{'offsets':["
            + list(partitions, p -> "{'topic':'main','partition':" + p + ",'offset':0" + more + "}")
            + "]}");
  }

  /** Long, so that fewer requests fill the heap. */
  private static String longName(int n) {
    return n + "-" + "x".repeat(240);
  }

  private static String list(int count, IntFunction<String> item) {
    return IntStream.range(0, count).mapToObj(item).collect(Collectors.joining(","));
  }
}
