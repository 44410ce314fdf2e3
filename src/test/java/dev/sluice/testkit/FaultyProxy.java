package dev.sluice.testkit;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.testkit.client.TestResponse;
import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A proxy on loopback that a test can break. It relays bytes to one server, TLS included. Shutting
 * or stalling it makes that server look dead or paused to its clients, while it runs on. To spoil
 * single HTTP messages instead, give it an {@link Interceptor}.
 */
public final class FaultyProxy implements AutoCloseable {
  /** Decides what becomes of one HTTP request. */
  public interface Interceptor {
    /** The response to send, or nothing to cut the connection. */
    Optional<TestResponse> intercept(String method, String target, String body)
        throws InterruptedException;
  }

  private static final Pattern CONTENT_LENGTH = Pattern.compile("(?im)^content-length: *(\\d+)");

  private final Set<Socket> sockets = ConcurrentHashMap.newKeySet();
  private final ByteArrayOutputStream requests = new ByteArrayOutputStream();
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final int port;
  private volatile ServerSocket listener;
  private volatile int target;
  private volatile boolean stalled;
  private volatile @Nullable Interceptor interceptor;

  public FaultyProxy() throws IOException {
    listen(0);
    port = listener.getLocalPort();
  }

  public String url() {
    return "http://127.0.0.1:" + port;
  }

  /** Lets everything through to a server, and forgets what went before. */
  public void openTo(URI server) throws IOException {
    target = server.getPort();
    stalled = false;
    requests.reset();
    if (listener.isClosed()) {
      listen(port);
    }
  }

  /** Hands the requests on new connections to an interceptor, and relays nothing itself. */
  public void intercept(Interceptor requests) {
    interceptor = requests;
  }

  /** Takes connections and bytes, and passes nothing on. */
  public void stall() {
    stalled = true;
  }

  /** Ends every connection, and takes new ones. */
  public void cut() throws IOException {
    for (Socket socket : List.copyOf(sockets)) {
      sockets.remove(socket);
      socket.close();
    }
  }

  /** Ends every connection, and refuses new ones. */
  public void shut() throws IOException {
    listener.close();
    cut();
  }

  /** The bytes that clients have sent to be relayed. */
  public String requests() {
    return requests.toString(ISO_8859_1);
  }

  @Override
  public void close() throws IOException {
    shut();
    threads.shutdownNow();
  }

  private void listen(int on) throws IOException {
    var socket = new ServerSocket(on, 512, InetAddress.getLoopbackAddress());
    listener = socket;
    threads.execute(() -> accept(socket));
  }

  private void accept(ServerSocket socket) {
    while (!socket.isClosed()) {
      try {
        Socket peer = socket.accept();
        sockets.add(peer);
        Interceptor chosen = interceptor;
        if (chosen != null) {
          threads.execute(() -> serve(peer, chosen));
          continue;
        }
        var server = new Socket(InetAddress.getLoopbackAddress(), target);
        threads.execute(() -> pump(peer, server, requests));
        threads.execute(() -> pump(server, peer, OutputStream.nullOutputStream()));
      } catch (IOException shut) {
        // The loop ends if it was the listener.
      }
    }
  }

  private void pump(Socket from, Socket to, OutputStream copy) {
    try (from;
        to) {
      to.setTcpNoDelay(true);
      byte[] bytes = new byte[8192];
      for (int count; (count = from.getInputStream().read(bytes)) >= 0; ) {
        copy.write(bytes, 0, count);
        if (!stalled) {
          to.getOutputStream().write(bytes, 0, count);
        }
      }
    } catch (IOException cut) {
      // Both directions end together.
    }
  }

  /** Speaks as much HTTP/1.1 as the tests' client needs: a body always has a length. */
  private void serve(Socket peer, Interceptor chosen) {
    try (peer) {
      peer.setTcpNoDelay(true);
      var in = new DataInputStream(new BufferedInputStream(peer.getInputStream()));
      while (true) {
        String head = readHead(in);
        String[] requestLine = head.split(" ", 3);
        Matcher length = CONTENT_LENGTH.matcher(head);
        byte[] body = new byte[length.find() ? Integer.parseInt(length.group(1)) : 0];
        in.readFully(body);
        Optional<TestResponse> response =
            chosen.intercept(requestLine[0], requestLine[1], new String(body, UTF_8));
        if (response.isEmpty()) {
          return;
        }
        String text = response.get().text();
        String message =
            "HTTP/1.1 "
                + response.get().status()
                + " \r\nContent-Length: "
                + text.getBytes(UTF_8).length
                + "\r\n\r\n"
                + text;
        peer.getOutputStream().write(message.getBytes(UTF_8));
      }
    } catch (IOException | InterruptedException ended) {
      // The client has left, or the proxy is closing.
    } finally {
      sockets.remove(peer);
    }
  }

  private static String readHead(DataInputStream in) throws IOException {
    var head = new StringBuilder();
    while (head.indexOf("\r\n\r\n", head.length() - 4) < 0) {
      head.append((char) in.readUnsignedByte());
    }
    return head.toString();
  }
}
