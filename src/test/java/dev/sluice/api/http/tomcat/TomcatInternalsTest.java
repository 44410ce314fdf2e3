package dev.sluice.api.http.tomcat;

import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaFieldAccess;
import com.tngtech.archunit.core.domain.JavaMethod;
import com.tngtech.archunit.core.domain.JavaMethodCall;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import dev.sluice.memory.ConnectionFootprint;
import java.lang.reflect.Method;
import java.nio.CharBuffer;
import java.nio.channels.SocketChannel;
import java.util.Set;
import java.util.TreeSet;
import org.apache.catalina.connector.Connector;
import org.apache.catalina.connector.CoyoteAdapter;
import org.apache.catalina.connector.InputBuffer;
import org.apache.catalina.connector.Request;
import org.apache.coyote.Constants;
import org.apache.coyote.http11.Http11InputBuffer;
import org.apache.coyote.http11.filters.ChunkedInputFilter;
import org.apache.tomcat.util.net.NioEndpoint;
import org.apache.tomcat.util.net.SocketBufferHandler;
import org.apache.tomcat.util.res.StringManager;
import org.junit.jupiter.api.Test;
import org.springframework.test.util.ReflectionTestUtils;

/**
 * What this package assumes of Tomcat beyond what the compiler checks. If an upgrade fails a test
 * here, read Tomcat's change and mend the class that the test names before you change the test.
 */
class TomcatInternalsTest {
  @Test
  void tomcatAccessFindsAndFreesTheReaderBuffer() {
    var request = new Request(new Connector(), new org.apache.coyote.Request());
    var input = (InputBuffer) ReflectionTestUtils.getField(request, "inputBuffer");
    ConnectionFootprint plain = ConnectionFootprint.of(false);
    assertThat((long) Character.BYTES * readerBufferOf(input).capacity())
        .isEqualTo(plain.unfinishedBytes() - plain.requestBytes());

    TomcatAccess.dropReaderBufferOf(request);

    assertThat(readerBufferOf(input).capacity()).isZero();
  }

  @Test
  void clientConnectionUsesANoteThatExistsAndIsNotTomcats() {
    assertThat(ClientConnection.NOTE)
        .isLessThan((int) ReflectionTestUtils.getField(Constants.class, "MAX_NOTES"))
        .isNotEqualTo(ReflectionTestUtils.getField(CoyoteAdapter.class, "ADAPTER_NOTES"));
  }

  @Test
  void limitingEndpointTakesEveryStepOfTomcatsSetUpOfAConnection() {
    Set<String> skipped = new TreeSet<>(callsInSetSocketOptions(NioEndpoint.class));
    skipped.removeAll(callsInSetSocketOptions(LimitingEndpoint.class));

    // Pooled and direct buffers, Unix sockets, and the logging of a failure.
    assertThat(skipped)
        .containsExactlyInAnyOrder(
            "pop",
            "getDirectBuffer",
            "getUnixDomainSocketPath",
            "handleThrowable",
            "getString",
            "error",
            "destroySocket");
  }

  @Test
  void growingSocketBuffersOverridesEveryMethodThatUsesTheWriteBuffer() {
    Set<String> users =
        classOf(SocketBufferHandler.class).getMethods().stream()
            .filter(method -> !method.getModifiers().contains(JavaModifier.PRIVATE))
            .filter(method -> method.getName().contains("WriteBuffer") || usesWriteBuffer(method))
            .map(JavaMethod::getName)
            .collect(toSet());

    assertThat(users).isNotEmpty();
    assertThat(GrowingSocketBuffers.class.getDeclaredMethods())
        .extracting(Method::getName)
        .containsAll(users);
  }

  @Test
  void drainingProcessorStillHasADispatchFromWithinAChunkedReadToSuppress() {
    assertThat(classOf(ChunkedInputFilter.class).getFieldAccessesFromSelf())
        .extracting(JavaFieldAccess::getName)
        .contains("DISPATCH_EXECUTE");
  }

  @Test
  void errorPageValveKnowsTomcatsMessages() {
    assertThat(
            StringManager.getManager(Http11InputBuffer.class)
                .getString("iib.requestheadertoolarge.error"))
        .contains(ErrorPageValve.HEADERS_TOO_LARGE);
    assertThat(StringManager.getManager(CoyoteAdapter.class).getString("coyoteAdapter.invalidURI"))
        .startsWith(ErrorPageValve.INVALID_URI);
  }

  private static CharBuffer readerBufferOf(InputBuffer input) {
    return (CharBuffer) ReflectionTestUtils.getField(input, "cb");
  }

  private static Set<String> callsInSetSocketOptions(Class<?> endpoint) {
    return classOf(endpoint)
        .getMethod("setSocketOptions", SocketChannel.class)
        .getMethodCallsFromSelf()
        .stream()
        .map(JavaMethodCall::getName)
        .collect(toSet());
  }

  private static boolean usesWriteBuffer(JavaMethod method) {
    return method.getFieldAccesses().stream()
        .anyMatch(field -> field.getName().equals("writeBuffer"));
  }

  private static JavaClass classOf(Class<?> type) {
    return new ClassFileImporter().importClass(type);
  }
}
