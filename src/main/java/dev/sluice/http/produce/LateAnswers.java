package dev.sluice.http.produce;

import dev.sluice.engine.Producers.Write;
import dev.sluice.engine.Refusals;
import dev.sluice.engine.Written;
import dev.sluice.http.error.Problems;
import dev.sluice.http.json.JsonOutput;
import dev.sluice.http.read.Container;
import dev.sluice.http.read.OpenRequest;
import jakarta.servlet.ServletOutputStream;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import org.springframework.stereotype.Component;

/**
 * Answers small produces without a thread that waits for each. Parking and waking one costs more
 * than all the rest of such a request.
 *
 * <p>The engine's thread puts the answer in the response's buffer, and a request thread sends it.
 * So an answer must fit that buffer: the engine cannot wait for a socket.
 */
@Component
public final class LateAnswers {
  /** How one API answers a produce. */
  public interface Form {
    String contentType();

    /** The longest entry of an answer, and also more than what surrounds the entries. */
    int entryBytes();

    void write(Written written, JsonOutput out) throws IOException;

    /** Answers a failure in the API's own way, if it has one, and says whether it did. */
    default boolean tryToExplain(Throwable failure, HttpServletResponse response)
        throws IOException {
      return false;
    }
  }

  /** Each holds Tomcat's buffers for a request. Beyond this many, a produce waits on its thread. */
  private static final int MAX_OPEN = 1000;

  private final Container container;
  private final Problems problems;
  private final Semaphore room = new Semaphore(MAX_OPEN);

  LateAnswers(Container container, Problems problems) {
    this.container = container;
    this.problems = problems;
  }

  /** Takes over the answering of a request, and says whether it did. */
  public boolean tryToTake(
      Write write,
      CompletableFuture<Written> written,
      Form form,
      HttpServletRequest request,
      HttpServletResponse response) {
    boolean fits = write.records().count() < response.getBufferSize() / form.entryBytes();
    if (written.isDone() || !fits || !room.tryAcquire()) {
      return false;
    }
    new Late(request, form).await(written);
    return true;
  }

  private final class Late extends OpenRequest {
    private final Form form;

    Late(HttpServletRequest request, Form form) {
      super(request);
      this.form = form;
    }

    @SuppressWarnings("FutureReturnValueIgnored") // Both outcomes are handled here.
    void await(CompletableFuture<Written> written) {
      listen(); // A shutdown lets it finish, like any other write.
      written.whenComplete(
          (offsets, failure) -> {
            if (failure == null) {
              succeed(offsets);
            } else {
              container.execute(() -> fail(Ingest.failureOf(written)));
            }
          });
    }

    private synchronized void succeed(Written offsets) {
      if (!isOpen()) {
        return;
      }
      try {
        // Tomcat adds the length. If we did, it would send from this thread.
        response().setContentType(form.contentType());
        ServletOutputStream buffer = response().getOutputStream();
        var out = new JsonOutput((bytes, length, last) -> buffer.write(bytes, 0, length));
        form.write(offsets, out);
      } catch (IOException clientLeft) {
        // Nobody is there to tell.
      } finally {
        end();
      }
    }

    private synchronized void fail(Throwable failure) {
      try {
        if (isOpen() && !form.tryToExplain(failure, response())) {
          problems.write(request(), response(), failure);
        }
      } catch (IOException clientLeft) {
        // Nobody is there to tell.
      } finally {
        end();
      }
    }

    @Override
    protected void shutDown() {
      fail(Refusals.shuttingDown().outcomeUnknown());
    }

    @Override
    protected void release() {
      room.release();
    }
  }
}
