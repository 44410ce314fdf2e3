package dev.sluice.testkit;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/**
 * The way by which a replica's peers reach it. Shutting or stalling it makes the replica look dead
 * or paused to them, while it runs on and still takes itself for an owner.
 */
public final class Gate implements AutoCloseable {
  private final Set<Socket> sockets = ConcurrentHashMap.newKeySet();
  private final ByteArrayOutputStream requests = new ByteArrayOutputStream();
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final int port;
  private volatile ServerSocket listener;
  private volatile int target;
  private volatile boolean stalled;

  public Gate() throws IOException {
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

  public String requests() {
    return requests.toString(ISO_8859_1);
  }

  @Override
  public void close() throws IOException {
    shut();
    threads.shutdown();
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
}
