package dev.sluice.bench;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.EOFException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.ReadableByteChannel;
import java.nio.channels.SocketChannel;
import java.nio.channels.WritableByteChannel;
import java.util.Arrays;
import javax.net.ssl.SSLContext;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/**
 * A keep-alive HTTP/1.1 connection that does as little as it can, since the client shares its cores
 * with the server. It reads each response whole, and holds the last one.
 */
final class BenchConnection implements AutoCloseable {
  private static final int FIRST_BUFFER_BYTES = 1024;
  private static final int MAX_BUFFER_BYTES = 256 * 1024;

  private final ReadableByteChannel from;
  private final WritableByteChannel to;
  private final StringBuilder line = new StringBuilder();
  private ByteBuffer input = ByteBuffer.allocateDirect(FIRST_BUFFER_BYTES).limit(0);
  private byte[] body = new byte[0];
  private Runnable progress = () -> {};
  private int length;
  private int status;

  BenchConnection(int port) {
    try {
      var channel =
          SocketChannel.open(new InetSocketAddress(InetAddress.getLoopbackAddress(), port));
      channel.setOption(StandardSocketOptions.TCP_NODELAY, true);
      from = channel;
      to = channel;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  BenchConnection(int port, SSLContext tls) {
    try {
      Socket socket = tls.getSocketFactory().createSocket(InetAddress.getLoopbackAddress(), port);
      socket.setTcpNoDelay(true);
      from = Channels.newChannel(socket.getInputStream());
      to = Channels.newChannel(socket.getOutputStream());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Sends a request and reads its answer, which must be a success. */
  BenchConnection call(BenchRequest request) {
    send(request);
    return receiveSuccess();
  }

  void send(BenchRequest request) {
    try {
      for (ByteBuffer bytes = request.bytes().duplicate(); bytes.hasRemaining(); ) {
        to.write(bytes);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  BenchConnection receiveSuccess() {
    if (receive() / 100 != 2) {
      throw new IllegalStateException(
          "The server answered " + status + ": " + "%.500s".formatted(text()));
    }
    return this;
  }

  /** Has this run whenever more of a body has arrived. */
  void onProgress(Runnable listener) {
    progress = listener;
  }

  /** Reads a response and gives its status. */
  int receive() {
    try {
      readLine();
      status = Integer.parseInt(line, "HTTP/1.1 ".length(), "HTTP/1.1 200".length(), 10);
      length = 0;
      int declared = 0;
      boolean chunked = false;
      while (readLine()) {
        if (lineStartsWith("Content-Length: ")) {
          declared = Integer.parseInt(line, "Content-Length: ".length(), line.length(), 10);
        }
        chunked |= lineStartsWith("Transfer-Encoding: chunked");
      }
      if (chunked) {
        readChunks();
      } else {
        readBody(declared);
      }
      return status;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Holds the body from 0 to {@link #length}. */
  byte[] body() {
    return body;
  }

  int length() {
    return length;
  }

  /** The body, a character for each byte. */
  String text() {
    return textFrom(0);
  }

  String textFrom(int start) {
    return new String(body, start, length - start, ISO_8859_1);
  }

  JsonNode json() {
    return JsonMapper.shared().readTree(body, 0, length);
  }

  @Override
  public void close() {
    try {
      to.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void readChunks() throws IOException {
    int size;
    do {
      readLine();
      size = Integer.parseInt(line, 0, line.length(), 16);
      readBody(size);
      readLine();
    } while (size > 0);
  }

  private void readBody(int bytes) throws IOException {
    int end = length + bytes;
    if (end > body.length) {
      body = Arrays.copyOf(body, 2 * end);
    }
    while (length < end) {
      fillIfEmpty();
      int step = Math.min(input.remaining(), end - length);
      input.get(body, length, step);
      length += step;
      progress.run();
    }
  }

  /** Reads a line, and says whether it has any text. */
  private boolean readLine() throws IOException {
    line.setLength(0);
    while (true) {
      fillIfEmpty();
      byte next = input.get();
      if (next == '\n') {
        return !line.isEmpty();
      }
      if (next != '\r') {
        line.append((char) next);
      }
    }
  }

  private boolean lineStartsWith(String prefix) {
    return line.length() >= prefix.length() && line.indexOf(prefix) == 0;
  }

  /** The buffer grows only with the responses, so that ten thousand idle connections stay small. */
  private void fillIfEmpty() throws IOException {
    if (input.hasRemaining()) {
      return;
    }
    if (input.limit() == input.capacity() && input.capacity() < MAX_BUFFER_BYTES) {
      input = ByteBuffer.allocateDirect(4 * input.capacity());
    }
    if (from.read(input.clear()) < 0) {
      throw new EOFException("The server closed the connection without a whole answer");
    }
    input.flip();
  }
}
