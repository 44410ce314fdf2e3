package dev.sluice.api.http.tomcat;

import static java.util.Objects.requireNonNull;

import java.lang.reflect.Field;
import java.nio.CharBuffer;
import org.apache.catalina.connector.InputBuffer;
import org.apache.catalina.connector.Request;
import org.springframework.util.ReflectionUtils;

/**
 * Tomcat gives every request 16 KiB for {@code getReader}, which no route calls. That is a fifth of
 * what a waiting request holds, and there is no setting for it. The buffer grows again if it is
 * used.
 */
final class ReaderBuffer {
  private static final Field INPUT = field(Request.class, "inputBuffer");
  private static final Field CHARACTERS = field(InputBuffer.class, "cb");

  private ReaderBuffer() {}

  /** Call this on the handler's thread. */
  static void drop(Request request) {
    Object input = ReflectionUtils.getField(INPUT, request);
    ReflectionUtils.setField(CHARACTERS, input, CharBuffer.allocate(0));
  }

  private static Field field(Class<?> type, String name) {
    Field field = requireNonNull(ReflectionUtils.findField(type, name), name);
    ReflectionUtils.makeAccessible(field);
    return field;
  }
}
